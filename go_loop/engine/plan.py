"""What is to be done. Stored in a run, it is that run's contract."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Flag:
    """How a PRD marks one story as done. The values are JSON text."""

    key: str = "passes"
    done: str = "true"
    open: str = "false"


@dataclass(slots=True)
class Step:
    id: str  # "#3" for the third story of a PRD that gives it no id
    title: str
    description: str = ""
    criteria: list[str] = field(default_factory=list)
    details: list[str] = field(default_factory=list)  # the story's other fields, as "key: value"
    verify: list[str] = field(default_factory=list)
    not_run: list[str] = field(default_factory=list)  # prose that looks like commands
    needs: list[str] = field(default_factory=list)  # declared dependencies only
    model: str = ""
    flag: Flag = field(default_factory=Flag)


@dataclass
class Criterion:
    """One success criterion of a goal. Its kind says which fields apply."""

    kind: str
    cmd: str = ""
    path: str = ""
    min_bytes: int = 0
    url: str = ""
    status: int = 0  # 0 accepts any 2xx
    contains: str = ""
    broker: str = ""
    topic: str = ""
    within_seconds: float = 0

    def describe(self) -> str:
        """One line in words. For the kinds that run a command, the command itself."""
        holding = f" containing {self.contains!r}" if self.contains else ""
        if self.kind == "file_exists":
            size = f" with at least {self.min_bytes} bytes" if self.min_bytes else ""
            return f"{self.path} exists{size}"
        if self.kind == "http_ok":
            return f"{self.url} answers {self.status or '2xx'}{holding}"
        if self.kind == "telemetry_reports":
            window = f"within {self.within_seconds:g} s"
            return f"{self.topic} on {self.broker} gets a fresh message{holding} {window}"
        return self.cmd or "the project's tests pass"


@dataclass
class Plan:
    mode: str  # Which source read it. Only `plans` goes by this; other code asks what it needs.
    name: str  # the feature's slug, or the goal's id
    title: str
    steps: list[Step]  # in the order in which they are taken
    path: str = ""  # absolute, as is spec
    spec: str = ""
    notes: list[str] = field(default_factory=list)  # top-level notes and rules, as "key: value"
    verify: list[str] = field(default_factory=list)
    not_run: list[str] = field(default_factory=list)
    declares_needs: bool = False  # if not, order is the dependency
    branch: str = ""
    criteria: list[Criterion] = field(default_factory=list)  # Checked after every turn.
    budget: dict[str, float] = field(default_factory=dict)  # a goal's, by the name of the setting

    @property
    def target(self) -> str:
        """What the person gave: the path of a file, or the text of a task."""
        return self.path or self.steps[0].description

    @property
    def has_stories(self) -> bool:
        """Each step is claimed by a mark, needs a commit, and gets rows in the log."""
        return bool(self.path) and not self.criteria

    @property
    def needs_promise(self) -> bool:
        """Nothing in the plan can show that it is done, so the agent has to say so."""
        return not self.path
