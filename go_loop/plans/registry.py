"""The kinds of plan, and the source for each."""

from pathlib import Path

from go_loop.engine.plan import Plan, Step
from go_loop.plans.added import WithAddedStories
from go_loop.plans.fetched import FetchedPlan
from go_loop.plans.formats import format_of
from go_loop.plans.prd.source import Prd
from go_loop.plans.source import PlanSource
from go_loop.plans.task import Task


def source_for(kind: str, target: str, unit: str = "") -> PlanSource:
    """The source for what the person gave: the text of a task, or the path of a file."""
    format = format_of(Path(target), unit) if kind == "prd" else ""
    return _source(kind, format, target, unit, [])


def source_of(plan: Plan, copy: Path | None = None) -> PlanSource:
    """Where a run's plan came from, or a copy of its file in another working tree."""
    target = str(copy) if copy and plan.path else plan.target
    in_file = [step for step in plan.steps if not step.lives_in_the_run]
    file: PlanSource
    if plan.origin:
        file = FetchedPlan(plan, in_file)
    elif plan.outline:
        from go_loop.plans.outlined.source import OutlinedPlan

        file = OutlinedPlan(target, plan.outline, in_file)
    else:
        file = _source(plan.mode, plan.format, target, plan.unit, in_file, plan.structure)
    return file if len(in_file) == len(plan.steps) else WithAddedStories(file, plan)


def _source(
    kind: str, format: str, target: str, unit: str, known: list[Step], structure: str = ""
) -> PlanSource:
    # A hook reads the plan after each turn, so it imports only the parser that it needs.
    if format == "markdown":
        from go_loop.plans.markdown.source import MarkdownPlan

        return MarkdownPlan(target, unit, known, structure)
    if format == "yaml":
        from go_loop.plans.prd.yaml_source import YamlPrd

        return YamlPrd(target)
    if format == "cursor":
        from go_loop.plans.cursor import CursorPlan

        return CursorPlan(target)
    if format == "gsd":
        from go_loop.plans.gsd import GsdPlan

        return GsdPlan(target)
    if format == "bmad":
        from go_loop.plans.bmad import SprintStatus

        return SprintStatus(target)
    if kind == "goal":
        from go_loop.plans.goal import Goal

        return Goal(target)
    return Task(target) if kind == "generic" else Prd(target)
