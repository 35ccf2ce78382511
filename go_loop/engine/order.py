"""Which steps are left, and which of them can be worked on now."""

from collections.abc import Collection
from dataclasses import replace

from go_loop.engine.plan import Plan, Step
from go_loop.engine.progress import Progress
from go_loop.engine.run import Run
from go_loop.engine.statuses import OPEN, SETTLED


def unblocked(plan: Plan, settled: Collection[str], any_order: bool = False) -> list[Step]:
    """The unfinished steps whose dependencies are done.

    If the plan declares none, each step depends on the one before it.
    """
    waiting = [step for step in plan.steps if step.id not in settled]
    if not plan.declares_needs and not any_order:
        return waiting[:1]
    return [step for step in waiting if all(need in settled for need in step.needs)]


def remaining(run: Run) -> list[Step]:
    """The steps that this run still has to finish."""
    return [step for step in run.having(*OPEN) if run.settings.story in ("", step.id)]


def held(run: Run) -> list[Step]:
    """The steps that wait for a reload."""
    return [step for step in remaining(run) if run.steps[step.id].is_held]


def ready(run: Run) -> list[Step]:
    """What can be worked on, with work in progress first."""
    settings = run.settings
    settled = {step.id for step in run.having(*SETTLED)}
    passed_over = {step.id for step in held(run)}
    if settings.keep_going:
        passed_over.update(step.id for step in run.having("parked"))
    if settings.story:
        free = remaining(run)
    elif settings.independent or run.plan.declares_needs:
        free = unblocked(run.plan, settled, any_order=True)
    else:
        free = unblocked(run.plan, settled | passed_over)
    waiting = [step for step in free if run.steps[step.id].status == "pending"]
    return run.having("active") + [step for step in waiting if step.id not in passed_over]


def under_way(run: Run) -> Step | None:
    """For a session, which has at most one step in progress."""
    return next(iter(run.having("active")), None)


def current(run: Run) -> Step | None:
    """The step in progress, or else the one that comes next."""
    return next(iter(ready(run)), None)


def ready_without(run: Run, step: Step) -> list[Step]:
    """What could be worked on if this step were parked."""
    return ready(replace(run, steps=run.steps | {step.id: Progress("parked")}))


def keep_going_would_help(run: Run) -> bool:
    """Whether a snag ended the run only because the stories after it were not allowed to pass."""
    snagged = [step for step in run.having("active") if run.steps[step.id].snag.kind]
    if run.status not in ("blocked", "stuck") or not snagged:
        return False
    with_the_option = replace(run, settings=replace(run.settings, keep_going=True))
    return not ready_without(run, snagged[0]) and bool(ready_without(with_the_option, snagged[0]))
