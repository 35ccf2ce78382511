"""The kinds of plan, and the file names that they go by."""

from collections.abc import Callable
from pathlib import Path

from go_loop.engine.plan import Plan
from go_loop.plans.goal import Goal
from go_loop.plans.prd.source import Prd
from go_loop.plans.source import PlanSource
from go_loop.plans.task import Task

# Each is made from what the person gave: the text of a task, or the path of a file.
SOURCES: dict[str, Callable[[str], PlanSource]] = {"generic": Task, "prd": Prd, "goal": Goal}
SUFFIXES = {".json": "prd", ".jsonc": "prd", ".toml": "goal"}


def source_of(plan: Plan, copy: Path | None = None) -> PlanSource:
    """Where a run's plan came from, or a copy of its file in another working tree."""
    return SOURCES[plan.mode](str(copy) if copy and plan.path else plan.target)
