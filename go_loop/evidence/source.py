"""What every source of evidence is given, and what it offers."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from go_loop.engine.events import Event
from go_loop.engine.evidence import Check, Evidence
from go_loop.engine.plan import Step
from go_loop.engine.run import Run, Suite, Usage
from go_loop.engine.verdict import Description
from go_loop.system.stopping import Stop

if TYPE_CHECKING:
    from go_loop.evidence.change import StoryChange

When = Literal["never", "always", "if nothing else shows it"]


class Inquiry(NamedTuple):
    """All that a source may need besides the change."""

    run: Run
    step: Step
    suite: Suite
    checks: Sequence[Check]  # Those that have passed. Empty if they come later.
    last_words: str
    logs: Path
    env: Mapping[str, str]  # For the commands that it runs.
    stop: Stop
    announce: Callable[[Event], None]
    model_costs: list[Usage]  # It adds what it spends.

    @property
    def earlier(self) -> Mapping[str, Evidence]:
        """By source, what was found when the step was last sent back."""
        return {each.source: each for each in self.run.steps[self.step.id].result.evidence}


class EvidenceSource(Protocol):
    name: str
    costs_money: bool = False  # Then it waits until the checks have passed, also under --jobs.

    def when(self, run: Run) -> When:
        return "always"

    def describe(self, run: Run) -> Description:
        """Its lines in the start's banner and in the agent's prompt."""
        return Description()

    def gather(self, change: "StoryChange", inquiry: Inquiry) -> Evidence | None:
        """It runs beside the other sources, in a thread, and changes nothing.

        None means that there was nothing for it to look at.
        """
