"""What every kind of plan offers, whatever its format."""

from dataclasses import dataclass, field
from typing import Protocol

from go_loop.engine.errors import Refusal
from go_loop.engine.plan import Plan, Step


class NoSteps(Refusal):
    """The file can be read, but nothing in its structure is a story."""


@dataclass
class Reading:
    plan: Plan
    done: set[str] = field(default_factory=set)
    skipped: set[str] = field(default_factory=set)  # Also cancelled or deferred, and never done.


class PlanSource(Protocol):
    """A task's text or a plan's file. The defaults suit one that cannot hold a mark."""

    def read(self) -> Reading: ...

    def mark(self, steps: list[Step], done: bool) -> None:
        """Mark these steps as done or as open, and change no other byte."""
        return

    def how_to_mark(self, step: Step) -> str:
        """The sentence that tells the agent how to claim this step."""
        return ""
