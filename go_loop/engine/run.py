"""The record of a run, which everything else reads and changes."""

from dataclasses import dataclass, field
from typing import Literal

from go_loop.engine.events import Event
from go_loop.engine.plan import Plan, Step
from go_loop.engine.progress import Group, Progress
from go_loop.engine.settings import Settings
from go_loop.engine.statuses import RUN_TRANSITIONS, RunStatus, StepStatus, transition

Driver = Literal["session", "headless", "agent"]


@dataclass(repr=False)
class Holder:
    """Who drives the run: a Claude Code session, a runner process or a background agent."""

    driver: Driver
    name: str = ""  # The session's id or the agent's name.
    pid: int = 0
    pid_started: float = 0
    gone: bool = False


@dataclass(repr=False)
class Window:
    """One of a subscription's limits, as the agent's program reported it."""

    name: str  # Such as "five_hour".
    percent: float  # The share that is used, by this run and by all else.
    resets_at: float
    seen_at: float


@dataclass(repr=False)
class Usage:
    """An amount of each thing that a run can spend."""

    iterations: int = 0
    seconds: float = 0
    usd: float = 0
    tokens: int = 0
    windows: dict[str, Window] = field(default_factory=dict)  # By name.


@dataclass(repr=False, eq=False)
class Budget(Group):
    """What the run has spent, and what it may."""

    spent: Usage = field(default_factory=Usage)
    limit: Usage = field(default_factory=Usage)
    clock: float = 0  # When the present stretch of work began, or 0 while nothing runs.
    pause_after: int = 0  # The iteration that --once stops after.
    usage_unreported: bool = False  # The last turn gave --max-usage nothing to go by.
    review_usd: float = 0  # The part of the money spent that went on reviews.
    retry_at: float = 0  # When the wait after an outage ends.


@dataclass(repr=False, eq=False)
class ProjectCheck:
    """A lint, type or build check that was discovered with the suite. It is tried only once."""

    command: str
    folder: str
    status: Literal["untried", "counts", "left_out"] = "untried"


@dataclass(repr=False, eq=False)
class Suite:
    """The commands that run the project's tests, and its other checks."""

    commands: list[str] = field(default_factory=list)
    folder: str = ""
    pinned: bool = False  # Until then it is discovered anew at each claim.
    known_failures: list[str] = field(default_factory=list)  # Those that are tolerated.
    project_checks: list[ProjectCheck] = field(default_factory=list)

    def checks_with(self, status: str) -> list[ProjectCheck]:
        return [check for check in self.project_checks if check.status == status]


@dataclass(repr=False, eq=False)
class Backup:
    """Copies of the files that were uncommitted at a start or a resume, or that a gap named."""

    folder: str
    head: str
    # The files that are reported if they get lost.
    watched: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    asked_to: Literal["", "commit", "undo"] = ""  # What the agent was then told to do with them.
    tree: str = ""  # Where they were, if not in the run's root.


@dataclass(repr=False, eq=False)
class Exposure:
    """Files of the person's that are in the commits of one working tree."""

    tree: str
    commit: str  # The first that has any of them.
    parent: str  # Empty if that is the repository's first commit.
    files: list[str] = field(default_factory=list)


@dataclass(repr=False)
class PrivateFiles:
    """The person's files that git did not track. An entry that ends in a slash is a folder."""

    ignored: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)
    since: str = ""  # Where to look from, if an earlier run committed some on this branch.
    exposed: list[Exposure] = field(default_factory=list)


@dataclass(repr=False, eq=False)
class Uncommitted(Group):
    """Who left which uncommitted file. Files are given with their digests."""

    # Written by checks. A digest of "" matches any content.
    produced: dict[str, str] = field(default_factory=dict)
    half_done: dict[str, str] = field(default_factory=dict)  # By an earlier run's agent.
    backups: list[Backup] = field(default_factory=list)


@dataclass(repr=False, eq=False)
class Ending(Group):
    """How the run left things, so that a resume can tell the person's edits from the agent's."""

    tidied: bool = False
    crashed: bool = False  # Its driver died, and the agent with it.
    intact: bool = False  # Neither the plan nor a protected file had been changed.
    advised: bool = False  # Advice came after the run had ended.
    reason_is_ours: bool = False  # It quotes no agent, so it is not confidential.
    set_back: list[str] = field(default_factory=list)  # Stories whose mark we cleared.
    left_dirty: dict[str, str] = field(default_factory=dict)
    left_fingerprint: str = ""
    left_at: float = 0


@dataclass(repr=False, eq=False)
class Branch:
    """Where the commits go. Each name is empty where there is no such thing."""

    name: str = ""
    merges_into: str = ""
    remote: str = ""
    pushes_to: str = ""  # Only if that is another remote.
    fork_owner: str = ""  # Only if it is pushed to a fork of another remote.


@dataclass(repr=False)
class PlanGap:
    """Something that the plan asks and the branch lacks, as a reviewer says."""

    title: str
    criteria: list[str] = field(default_factory=list)
    asked_at: str = ""  # As "path:line".
    reason: str = ""
    is_cited: bool = False  # The plan or one of its documents has that line.

    def in_words(self) -> str:
        source = f"The plan asks for it at {self.asked_at}."
        if not self.is_cited:
            source = "It cites no line of the plan, so it may be invented."
        heading = f"The final review finds a gap: {self.title.rstrip('.')}."
        return " ".join(filter(None, [heading, self.reason, source]))


@dataclass(repr=False, eq=False)
class FinalReview(Group):
    """What the readings of the whole plan have left."""

    work: str = field(default="", metadata={"stored_as": "final_work"})  # What was read last.
    rounds: int = field(default=0, metadata={"stored_as": "follow_up_rounds"})
    problem: str = field(default="", metadata={"stored_as": "final_problem"})
    gaps: list[PlanGap] = field(default_factory=list)  # Those that no follow-up has taken.
    more_gaps: int = 0


@dataclass(repr=False, eq=False)
class ShownPermissions:
    """The permission rules as of the last start or resume, so that the next can tell changes."""

    setting: str = ""  # The agent's program and its mode. Empty if no rules held.
    allowed: list[str] = field(default_factory=list)
    denied: list[str] = field(default_factory=list)
    newly_allowed: list[str] = field(default_factory=list)  # By resumes.


@dataclass(repr=False, eq=False)
class Run:
    """The record. Only its `RunHandle` changes a stored one."""

    id: str
    plan: Plan
    settings: Settings
    holder: Holder
    root: str  # The working tree that has the state file.
    home: str  # The person's own tree. The root differs for an agent, and with --worktree.
    folder: str  # Where the person started.
    tree: str  # The working tree being changed: the root, unless the agent entered a worktree.
    steps: dict[str, Progress]
    started_at: float
    updated_at: float = 0
    updated_at_monotonic: float = 0
    waits_for_person: bool = False  # The session shows a question or a permission prompt.
    status: RunStatus = "running"
    reason: str = ""
    base: str = ""  # HEAD at the start.
    persons_plan_digest: str = ""  # Of their file, when the run's own worktree got its copy.
    older_commits: list[str] = field(default_factory=list)  # The other branches, at the start.
    branch: Branch | None = None  # None outside git.
    suite: Suite = field(default_factory=Suite)
    final_passed: bool = False
    final_review: FinalReview = field(default_factory=FinalReview)
    notes: list[str] = field(default_factory=list)
    told: list[str] = field(default_factory=list)  # The person's words, for each later turn.
    budget: Budget = field(default_factory=Budget)
    uncommitted: Uncommitted = field(default_factory=Uncommitted)
    private: PrivateFiles = field(default_factory=PrivateFiles)
    permissions: ShownPermissions = field(default_factory=ShownPermissions)
    ending: Ending = field(default_factory=Ending)
    # These two wait here until the store writes them out.
    log_rows: list[dict[str, object]] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)

    @property
    def has_own_worktree(self) -> bool:
        return self.root != self.home

    @property
    def running(self) -> bool:
        return self.status == "running"

    @property
    def situation(self) -> str:
        """Its status, unless a running run is "waiting" for the person or has lost its session."""
        if self.running and self.holder.gone:
            return "interrupted"
        if self.running and self.waits_for_person:
            return "waiting"
        return self.status

    @property
    def other_checks(self) -> list[str]:
        """The commands besides the suite that decide whether work is done. They may run tests."""
        commands = [
            *(command for step in self.plan.steps for command in step.verify),
            *(criterion.cmd for criterion in self.plan.criteria),
            *self.settings.verify_final,
        ]
        return [
            each for each in dict.fromkeys(commands) if each and each not in self.suite.commands
        ]

    @property
    def has_tests_to_guard(self) -> bool:
        return not self.suite.pinned or bool(self.suite.commands or self.other_checks)

    @property
    def process_tag(self) -> str:
        """The environment variable that the run's agents and their children carry."""
        return "GO_LOOP_RUN_" + self.id.replace("-", "_")

    def move_to(self, status: RunStatus, reason: str = "") -> None:
        self.status, self.reason = transition(RUN_TRANSITIONS, self.status, status), reason

    def step(self, step_id: str) -> Step:
        return next(step for step in self.plan.steps if step.id == step_id)

    def having(self, *statuses: StepStatus) -> list[Step]:
        return [step for step in self.plan.steps if self.steps[step.id].status in statuses]

    def log(self, step_id: str, status: str, notes: str, **evidence: object) -> None:
        if self.plan.has_stories:
            row = {"story_id": step_id, "status": status, "notes": notes, "run_id": self.id}
            if self.plan.unit or self.plan.origin:  # Such a story's id means little without these.
                row |= {"title": self.step(step_id).title, "unit": self.plan.unit}
            self.log_rows.append({**row, "iteration": self.budget.spent.iterations, **evidence})

    def log_inherited(self) -> None:
        if inherited := [step.id for step in self.having("inherited")]:
            self.log_rows.append({"inherited": inherited})
