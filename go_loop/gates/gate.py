"""What every gate is given, and what it offers."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from go_loop.engine.evidence import Commit
from go_loop.engine.plan import Step
from go_loop.engine.progress import Progress
from go_loop.engine.run import Run
from go_loop.engine.turn import Turn
from go_loop.engine.verdict import Description, GateResult
from go_loop.gates.workbench import Workbench

if TYPE_CHECKING:
    from go_loop.evidence.change import StoryChange


class Claim(NamedTuple):
    """What the agent's turn left behind, as go-loop found it."""

    run: Run
    step: Step
    progress: Progress  # Of the step under way, also when a further story is claimed with it.
    bench: Workbench
    turn: Turn = Turn()
    claimed: bool = False  # The agent says that the step is done.
    finishes_plan: bool = False
    commits_by_story: Mapping[str, Sequence[Commit]] = {}
    marked: Collection[str] = ()  # The stories that the plan's file shows as done.
    undone: Sequence[str] = ()  # Stories that had passed, and whose commits are gone.
    objections: Sequence[str] = ()  # From reading the plan's file, or from a merge.
    excused: Collection[str] = ()  # Uncommitted files that may hold only the person's edits.
    so_far: GateResult = GateResult()  # What the gates before this one have found.

    @property
    def commits(self) -> Sequence[Commit]:
        return self.commits_by_story.get(self.step.id, ())

    @property
    def change(self) -> "StoryChange":
        return self.bench.change_of(self.step, self.commits)

    @property
    def uncommitted_files(self) -> list[str]:
        return [path for path in self.bench.leftovers(self.progress) if path not in self.excused]


class Gate(Protocol):
    # When it is asked: after every "turn", once there is a "claim" or a commit to check,
    # or "last", when every gate before it holds.
    stage: Literal["turn", "claim", "last"] = "claim"
    objects: bool = False  # It can find a rule broken, which counts even if nothing is claimed.

    def describe(self, run: Run, steps: list[Step]) -> Description:
        return Description()

    def check(self, claim: Claim) -> GateResult:
        """Changes nothing in the run."""
