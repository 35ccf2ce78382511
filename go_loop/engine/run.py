"""One attempt at a plan: the record that everything else reads and changes."""

from dataclasses import dataclass, field

from go_loop.engine.evidence import Check, Commit
from go_loop.engine.plan import Plan, Step
from go_loop.engine.settings import Settings

EXIT_STATUS = {
    "running": 130,  # another driver took it from us
    "complete": 0,
    "paused": 2,
    "blocked": 2,
    "stuck": 2,
    "out_of_budget": 3,
    "cancelled": 130,
    "interrupted": 130,
}
OPEN = ("pending", "active", "parked")
DONE = ("passed", "inherited", "accepted")
SETTLED = (*DONE, "skipped")


@dataclass
class Holder:
    """Who drives the run: a Claude Code session, a runner process or a background agent."""

    driver: str  # "session", "headless" or "agent"
    name: str = ""  # the session's id or the agent's name
    pid: int = 0
    pid_started: float = 0
    gone: bool = False


@dataclass
class Usage:
    iterations: int = 0
    seconds: float = 0
    usd: float = 0
    tokens: int = 0


@dataclass(slots=True)
class Streaks:
    """How many iterations in a row showed each sign of being stuck."""

    unchanged: int = 0
    silent: int = 0
    rejected: int = 0
    failure: str = ""  # a digest of the last rejection


@dataclass(slots=True)
class Progress:
    """Where one step stands."""

    status: str = "pending"
    base: str = ""  # HEAD when it was taken up
    tree: str = ""  # its own worktree, under --jobs
    lands_on: str = ""  # the branch that this worktree was made from
    prepared_at: float = 0  # when that worktree was ready for the agent
    attempts: int = 0
    seconds: float = 0
    turn_began: float = 0  # 0 between turns
    unjudged: bool = False  # a turn began and nobody has looked at its work
    fingerprint: str = ""
    theirs: dict[str, str] = field(default_factory=dict)  # uncommitted already, by content
    protected: dict[str, str] = field(default_factory=dict)
    streaks: Streaks = field(default_factory=Streaks)
    outages: int = 0  # in a row, as are crashes of the agent
    crashes: int = 0
    feedback: list[str] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    not_shown: list[str] = field(default_factory=list)
    waiver: str = ""
    needs_review: bool = False
    review: list[str] = field(default_factory=list)
    snag: str = ""  # "blocked" or "stuck"
    reason: str = ""
    cases: list[str] = field(default_factory=list)
    advice: dict[str, str] = field(default_factory=dict)  # by case


@dataclass
class Suite:
    commands: list[str] = field(default_factory=list)
    folder: str = ""
    pinned: bool = False  # until then it is discovered anew at each claim


@dataclass
class Backup:
    """Copies of the files that were uncommitted at a start or a resume."""

    folder: str
    head: str
    watched: list[str] = field(default_factory=list)  # those whose loss is worth telling
    lost: list[str] = field(default_factory=list)


@dataclass
class Run:
    id: str
    plan: Plan
    settings: Settings
    holder: Holder
    root: str  # the working tree that has the state file
    home: str  # the person's own tree, which differs from the root for a background agent
    folder: str  # where the person started
    tree: str  # the working tree being changed: the root, unless the agent entered a worktree
    steps: dict[str, Progress]
    started_at: float
    updated_at: float = 0
    clock: float = 0  # when the present stretch of work began; 0 while nothing runs
    status: str = "running"
    reason: str = ""
    spent: Usage = field(default_factory=Usage)
    limit: Usage = field(default_factory=Usage)
    pause_after: int = 0  # the iteration that --once stops after
    retry_at: float = 0  # when the wait after an outage ends
    base: str = ""
    suite: Suite = field(default_factory=Suite)
    final_passed: bool = False
    advised: bool = False  # advice came after the run had ended
    notes: list[str] = field(default_factory=list)
    produced: dict[str, str] = field(default_factory=dict)  # checks' files; "" for any content
    half_done: dict[str, str] = field(default_factory=dict)  # left by an earlier run's agent
    backups: list[Backup] = field(default_factory=list)
    # How the run left things, so that a resume can tell the person's edits from the agent's.
    tidied: bool = False
    intact: bool = False
    set_back: list[str] = field(default_factory=list)  # stories whose flag was not earned
    left_dirty: dict[str, str] = field(default_factory=dict)
    left_fingerprint: str = ""
    # Waiting to be written by the store.
    log_rows: list[dict[str, object]] = field(default_factory=list)
    events: list[dict[str, object]] = field(default_factory=list)

    @property
    def running(self) -> bool:
        return self.status == "running"

    @property
    def has_other_checks(self) -> bool:
        """Whether commands besides the suite may run tests."""
        return bool(self.settings.verify_final) or any(step.verify for step in self.plan.steps)

    @property
    def has_tests_to_guard(self) -> bool:
        return not self.suite.pinned or bool(self.suite.commands) or self.has_other_checks

    def step(self, step_id: str) -> Step:
        return next(step for step in self.plan.steps if step.id == step_id)

    def having(self, *statuses: str) -> list[Step]:
        return [step for step in self.plan.steps if self.steps[step.id].status in statuses]

    def tell(self, kind: str, text: str, step_id: str = "") -> None:
        self.events.append({"kind": kind, "step": step_id, "text": text})

    def log(self, step_id: str, status: str, notes: str, **evidence: object) -> None:
        if self.plan.mode == "prd":
            row = {"story_id": step_id, "status": status, "notes": notes, "run_id": self.id}
            self.log_rows.append({**row, "iteration": self.spent.iterations, **evidence})

    def log_inherited(self) -> None:
        if inherited := [step.id for step in self.having("inherited")]:
            self.log_rows.append({"inherited": inherited})


def tagged(step_id: str) -> str:
    """An id as messages and commits write it."""
    return "#" + step_id.lstrip("#")
