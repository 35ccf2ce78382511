"""The backends by name, and which of them a run's settings choose."""

from go_loop.backends.backend import Backend
from go_loop.backends.claude import Claude
from go_loop.backends.codex import Codex
from go_loop.backends.command import Command
from go_loop.backends.opencode import OpenCode
from go_loop.engine.errors import Refusal
from go_loop.engine.settings import Settings

BACKENDS: dict[str, Backend] = {"claude": Claude(), "codex": Codex(), "opencode": OpenCode()}


def backend_for(settings: Settings) -> Backend:
    return Command(settings.agent_cmd) if settings.agent_cmd else BACKENDS[settings.agent]


def reviewer_for(settings: Settings) -> Backend:
    return Command(settings.review_cmd) if settings.review_cmd else BACKENDS[settings.reviewer_name]


def check_reviewer(settings: Settings) -> None:
    """Refuse at the start if the chosen reviewer is missing, and not after the first story."""
    if settings.uses_reviewer and settings.reviewer:
        reviewer_for(settings).check_installed()


def check_model_to_ask(settings: Settings) -> None:
    """Refuse if no question can be put to a model with these settings."""
    if not settings.may_ask_a_model:
        raise Refusal("With an agent_cmd, go-loop picks no model. Give --reviewer or --review-cmd.")
    reviewer_for(settings).check_installed()
    reviewer_for(settings).check_review_settings(settings)


def check_backends(settings: Settings) -> None:
    """Refuse a setting that an unattended run's agent or reviewer cannot honour."""
    backend_for(settings).check_settings(settings)
    if settings.max_usage and not backend_for(settings).reports_usage:
        raise Refusal(
            "Only Claude Code reports a subscription's usage, so --max-usage cannot be enforced. "
            "Use --max-iterations or --max-minutes."
        )
    if settings.uses_reviewer:
        reviewer_for(settings).check_review_settings(settings)
