"""What every agent program offers, whichever one it is."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from go_loop.backends.permissions import Rules
from go_loop.backends.profile import Profile
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Run, Usage
from go_loop.engine.settings import Settings
from go_loop.engine.turn import Failure, Turn
from go_loop.system.child import Job


@dataclass
class Outcome:
    turn: Turn = field(default_factory=Turn)
    usage: Usage = field(default_factory=Usage)
    overdue: bool = False

    @property
    def problem(self) -> str:
        """Why there is no answer, if there is none."""
        if self.turn.failure:
            return self.turn.failure.cause
        return "it ran out of time" if self.overdue else ""


def crashed(cause: str) -> Outcome:
    return Outcome(Turn(failure=Failure("crash", cause)))


class Backend(Protocol):
    reports_usage: bool = False  # Whether its `Usage` can have a subscription's windows.
    takes_rules: bool = False  # Whether the run's permission rules are what restricts it.

    def check_installed(self) -> None:
        """Refuse if the program cannot be started."""
        return

    def check_settings(self, settings: Settings) -> None:
        """Refuse a setting that it cannot honour."""
        return

    def check_review_settings(self, settings: Settings) -> None:
        """Refuse a setting that it cannot honour as a reviewer."""
        return

    def check_effort(self, effort: str, model: str, folder: Path) -> None:
        """Refuse unless the program would send this effort to this model, or to its default one."""
        raise Refusal("go-loop cannot pass --effort to this agent. Set it in the agent's command.")

    def check_permissions(self, settings: Settings, profile: Profile, folder: Path) -> None:
        """Refuse if the program cannot enforce these permissions in this folder."""
        return

    def check_can_commit(self, folder: Path) -> None:
        """Refuse if its restrictions would keep it from making a commit in this folder."""
        return

    def describe(self, run: Run, rules: Rules) -> str:
        """What the agent may do, for the person."""

    def guidance(self, run: Run) -> str:
        """What the agent should know about the program that it runs in."""
        return ""

    def take_turn(self, job: Job, run: Run, rules: Rules) -> Outcome: ...

    def ask(self, job: Job) -> Outcome:
        """Get an answer, with no change to any file."""

    def review(self, job: Job, schema: dict[str, object]) -> Outcome:
        """Like `ask`, but the program may read the job's folder, and answers in JSON."""


def refuse_permission_mode(settings: Settings) -> None:
    if settings.permission_mode:
        raise Refusal(f"--permission-mode is for Claude Code, not {settings.agent}. Drop it.")
