"""Where one step stands."""

from dataclasses import dataclass, field
from typing import Literal

from go_loop.engine.evidence import Check, Commit, Evidence, labels_of
from go_loop.engine.statuses import STEP_TRANSITIONS, StepStatus, transition
from go_loop.engine.text import joined

_ALWAYS_IN_JSON = ("proof", "criteria_review")  # They are null if their source was not asked.


class Group:
    """A set of related fields. In the stored JSON they are flattened into the enclosing record."""

    __slots__ = ()


@dataclass(slots=True, repr=False, eq=False)
class StartingPoint(Group):
    """The working tree when the step was taken up. Files are given with their digests."""

    base: str = ""  # HEAD
    already_dirty: dict[str, str] = field(default_factory=dict, metadata={"stored_as": "theirs"})
    protected: dict[str, str] = field(default_factory=dict)
    # The files that git ignores or is told to assume unchanged.
    hidden: dict[str, str] | None = None


@dataclass(slots=True, repr=False, eq=False)
class Worktree(Group):
    """The step's own worktree, under --jobs."""

    path: str = field(default="", metadata={"stored_as": "tree"})
    lands_on: str = ""  # The branch that it was made from.
    prepared_at: float = 0
    worker: int = 0  # Its GO_LOOP_WORKER. No two stories with a worktree share one.

    @property
    def env(self) -> dict[str, str]:
        return {"GO_LOOP_WORKER": str(self.worker or 1)} if self.path else {}


@dataclass(slots=True, repr=False)
class Streaks:
    """How many iterations in a row showed each sign of being stuck."""

    unchanged: int = 0
    silent: int = 0
    rejected: int = 0
    failure: str = ""  # A digest of the last rejection.
    turns: int = 0  # Since the step was taken up or had advice.
    unmet_reviews: int = 0


@dataclass(slots=True, repr=False, eq=False)
class Turns(Group):
    """The agent's turns at the step."""

    attempts: int = 0
    seconds: float = 0
    began: float = field(default=0, metadata={"stored_as": "turn_began"})  # 0 between turns
    unjudged: bool = False  # A turn began, and its work has not been checked.
    outdated: bool = False  # A reload has changed the step since the agent was given it.
    fingerprint: str = ""  # Of the files after the last turn.
    streaks: Streaks = field(default_factory=Streaks)
    outages: int = 0  # In a row.
    crashes: int = 0  # In a row.
    send_backs: int = 0
    is_hard: bool = False  # From here on, it gets the model of --escalate-to.
    model: str = ""  # Of the latest turn, if go-loop chose it.
    usd: float = 0  # Its reviews too. A session reports no cost.
    # The ids of the commits that no pass has recorded: an unfinished story's, or a task's.
    unfinished_commits: list[str] = field(default_factory=list)
    # These three are kept until the step passes.
    last_words: str = ""
    attention: list[str] = field(default_factory=list)  # What the agent wants the person to see.
    denied: list[str] = field(default_factory=list)


@dataclass(slots=True, repr=False, eq=False)
class Result(Group):
    """What the gates found."""

    commits: list[Commit] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    not_shown: list[str] = field(default_factory=list)
    waiver: str = ""
    needs_review: bool = False
    # What the person should look at.
    to_check: list[str] = field(default_factory=list, metadata={"stored_as": "review"})
    evidence: list[Evidence] = field(default_factory=list)
    answer: str = ""  # The story of a pull request was skipped, with these words of the agent.

    @property
    def words(self) -> str:
        """What shows that the step is done, or else why nothing does."""
        showing = [each for each in self.evidence if each.label]
        return joined(" ", *(each.words for each in showing or self.evidence))

    def as_data(self) -> dict[str, object]:
        return {
            "not_shown": self.not_shown,
            "waiver": self.waiver,
            "needs_review": self.needs_review,
            "review": self.to_check,
            **dict.fromkeys(_ALWAYS_IN_JSON),
            **{each.source: each.as_data() for each in self.evidence},
        }


@dataclass(slots=True, repr=False, eq=False)
class Reopened:
    """The person has said that the story is not done after all."""

    reason: str
    # The story's earlier commits, which no longer count.
    commits: list[str] = field(default_factory=list)


@dataclass(slots=True, repr=False)
class Hold:
    """The plan's file no longer has the story as the contract has it, so it waits for a reload."""

    edit: Literal["changed", "deleted", "set aside"]
    new_id: str = ""  # In Markdown, a new title gives a new id.
    new_text: str = ""


@dataclass(slots=True, repr=False, eq=False)
class Snag(Group):
    """Why the step cannot go on, and the advice that it has had."""

    kind: Literal["", "blocked", "stuck"] = field(default="", metadata={"stored_as": "snag"})
    reason: str = ""
    last_reason: str = ""  # Of the snag before the step was taken up again.
    cases: list[str] = field(default_factory=list)
    advice: dict[str, str] = field(default_factory=dict)  # By the id of the case.
    advised_by_person: list[str] = field(default_factory=list)  # Ids of cases.


@dataclass(slots=True, repr=False, eq=False)
class Progress:
    """All that the run knows of one step."""

    status: StepStatus = "pending"
    feedback: list[str] = field(default_factory=list)  # For the agent's next turn.
    start: StartingPoint = field(default_factory=StartingPoint)
    worktree: Worktree = field(default_factory=Worktree)
    turns: Turns = field(default_factory=Turns)
    result: Result = field(default_factory=Result)
    snag: Snag = field(default_factory=Snag)
    reopened: Reopened | None = None
    hold: Hold | None = None

    @property
    def is_held(self) -> bool:
        return bool(self.hold) and self.status in ("pending", "parked")

    @property
    def labels(self) -> list[str]:
        """What its evidence has earned it, such as "proven"."""
        return labels_of(self.result.evidence) if self.status == "passed" else []

    @property
    def passed_by(self) -> str:
        """Words on the model whose turn passed it, if that is known."""
        model = self.turns.model
        return f"passed by {model}" if model and self.status == "passed" else ""

    @property
    def commit_ids(self) -> list[str]:
        """All of its commits, finished or not."""
        earlier = self.reopened.commits if self.reopened else []
        recorded = [commit.sha for commit in self.result.commits]
        return list(dict.fromkeys([*earlier, *recorded, *self.turns.unfinished_commits]))

    @property
    def lacks_worktree(self) -> bool:
        """It is to have one, which has not been prepared yet."""
        return bool(self.worktree.path) and not self.start.base

    def move_to(self, status: StepStatus) -> None:
        self.status = transition(STEP_TRANSITIONS, self.status, status)
