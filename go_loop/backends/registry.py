"""The backends by name, and which of them a run's settings choose."""

from go_loop.backends.backend import Backend
from go_loop.backends.claude import Claude
from go_loop.backends.command import Command
from go_loop.engine.settings import Settings

BACKENDS: dict[str, Backend] = {"claude": Claude()}


def backend_for(settings: Settings) -> Backend:
    return Command(settings.agent_cmd) if settings.agent_cmd else BACKENDS["claude"]


def reviewer_for(settings: Settings) -> Backend:
    return Command(settings.review_cmd) if settings.review_cmd else BACKENDS["claude"]
