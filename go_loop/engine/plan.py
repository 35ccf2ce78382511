"""What is to be done. Stored in a run, it is that run's contract."""

from dataclasses import dataclass, field
from typing import Literal

from go_loop.engine.origin import Origin, PullRequestItem

KindName = Literal["stories", "goal", "task"]
UNITS = ("task", "section", "file")
BY_OUTLINE = "outline"  # The unit of a plan that a model has divided. Nobody can choose it.


@dataclass(slots=True, repr=False)
class Flag:
    """How a plan marks one story as done. The values are written as in its file."""

    key: str = "passes"
    done: str = "true"
    open: str = "false"


@dataclass(slots=True, repr=False)
class Step:
    """One story, or the whole of a task or a goal."""

    id: str  # "#3" for the third story of a PRD that gives it no id
    title: str
    description: str = ""
    criteria: list[str] = field(default_factory=list)
    details: list[str] = field(default_factory=list)  # the story's other fields, as "key: value"
    verify: list[str] = field(default_factory=list)
    # Commands that may be prose. They are shown and never run.
    not_run: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)  # declared dependencies only
    model: str = ""
    flag: Flag = field(default_factory=Flag)
    # Only in Markdown.
    place: str = ""  # the headings above it
    boxes: list[str] = field(default_factory=list)  # the text of each, whether ticked or not
    by_hand: list[str] = field(default_factory=list)  # open boxes that say they are for a person
    # It has no box, so a commit claims it, and only the log says that it is done.
    has_no_mark: bool = False
    # Only in a model's outline.
    lines: list[int] = field(default_factory=list)  # its first and its last
    said_done: str = ""  # The line by which the model takes it as done.
    added_by: str = ""  # Who added it after the run began, such as "the final review".
    lives_in_the_run: bool = False  # The plan's file does not have it.
    # The commands of a story that appeared in the file. A reload makes them its `verify`.
    withheld_verify: list[str] = field(default_factory=list)
    pr_item: PullRequestItem | None = None


@dataclass(slots=True, repr=False, eq=False)
class LeftOut:
    """A box of a Markdown plan that is not taken as work."""

    line: int
    text: str
    reason: str


@dataclass(slots=True, repr=False, eq=False)
class OtherSection:
    """A section of a Markdown plan that is in no story."""

    line: int
    title: str
    reason: str
    looks_like_work: bool = False
    last_line: int = 0  # if it is known


@dataclass(slots=True, repr=False, eq=False)
class OutlinePart:
    """A range of lines that is one story, or that is not work."""

    first: int
    last: int
    title: str  # If it is not work, the reason.
    story_id: str = ""
    has_mark: bool = False  # Its boxes say whether it is done.
    done_line: int = 0


@dataclass(repr=False, eq=False)
class PlanOutline:
    """How a model divided a plan. The line numbers are those of the file as it was then."""

    fingerprints: list[str]  # One for each line, to know it again after edits.
    parts: list[OutlinePart]


@dataclass(repr=False)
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


@dataclass(repr=False)
class Plan:
    """The steps, and what applies to all of them."""

    mode: str  # The kind of plan. Outside `plans`, use `has_stories` or `needs_promise` instead.
    name: str  # the feature's slug, or the goal's id
    title: str
    steps: list[Step]  # in the order in which they are taken
    path: str = ""  # absolute, as is spec
    spec: str = ""
    notes: list[str] = field(default_factory=list)  # top-level notes and rules, as "key: value"
    verify: list[str] = field(default_factory=list)
    not_run: list[str] = field(default_factory=list)
    declares_needs: bool = False  # If not, each step depends on the one before it.
    branch: str = ""
    criteria: list[Criterion] = field(default_factory=list)  # Checked after every turn.
    budget: dict[str, float] = field(default_factory=dict)  # a goal's, by the name of the setting
    format: str = ""  # "markdown", "yaml", "cursor", "gsd" or "bmad". Empty for JSON.
    unit: str = ""  # one of UNITS or BY_OUTLINE, in Markdown
    structure: str = ""  # by which a Markdown file's tasks were found, such as "table"
    preamble: str = ""  # the text before the first story
    documents: list[str] = field(default_factory=list)  # those beside the plan, besides the spec
    left_out: list[LeftOut] = field(default_factory=list)
    other_sections: list[OtherSection] = field(default_factory=list)
    # Why the reading may be wrong. Each is a sentence that names the lines and the rival readings.
    doubts: list[str] = field(default_factory=list)
    outline: PlanOutline | None = None
    log: str = ""  # if it is not progress.txt beside the file
    origin: Origin | None = None  # If it was fetched from GitHub. Its file is then only a copy.

    @property
    def target(self) -> str:
        """What the person gave: the path of a file, or the text of a task."""
        return self.path or self.steps[0].description

    @property
    def kind(self) -> KindName:
        if not self.path:
            return "task"
        return "goal" if self.criteria else "stories"

    @property
    def has_stories(self) -> bool:
        """Whether the steps are stories: each has a done mark, needs a commit and is logged."""
        return bool(self.path) and not self.criteria

    @property
    def needs_promise(self) -> bool:
        """Nothing in the plan can show that it is done, so the agent has to say so."""
        return not self.path
