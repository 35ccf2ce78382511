"""How a plan, as its file reads now, differs from the contract."""

from go_loop.engine.plan import Plan
from go_loop.engine.run import DONE, OPEN, Progress, Run, tagged

_BINDING = ("title", "criteria", "verify")


def breaches(run: Run, now: Plan, skipped: set[str]) -> list[str]:
    """Changes that only the person may make."""
    contract, stories = run.plan, {step.id: step for step in now.steps}
    found = ["the top-level verify changed"] if now.verify != contract.verify else []
    for step in contract.steps:
        if step.id not in stories:
            found.append(f"story {tagged(step.id)} is gone")
            continue
        if step.id in skipped and run.steps[step.id].status in OPEN:
            found.append(f"story {tagged(step.id)} was set aside")
        for name in _BINDING:
            if getattr(step, name) != getattr(stories[step.id], name):
                found.append(
                    f"story {tagged(step.id)}: {name} changed from {getattr(step, name)!r}"
                )
    return found


def differences(run: Run, now: Plan, skipped: set[str]) -> list[str]:
    """Everything that adopting the file would change."""
    old = {step.id: step for step in run.plan.steps}
    found = breaches(run, now, skipped)
    for step in now.steps:
        if step.id not in old:
            found.append(f"story {tagged(step.id)} is new: {step.title}")
        elif (step.description, step.needs) != (old[step.id].description, old[step.id].needs):
            found.append(f"story {tagged(step.id)}: description or dependencies changed")
    kept = dict.fromkeys(step.id for step in now.steps if step.id in old)
    if list(kept) != [step_id for step_id in old if step_id in kept]:
        found.append("the order changed")
    if now.criteria != run.plan.criteria:
        found.append("the success criteria changed")
    if now.budget != run.plan.budget:
        found.append("the budget changed")
    return found


def is_another_plan(run: Run, now: Plan) -> bool:
    """Whether the file has since been reused for something else, as on another branch."""
    return {step.title for step in now.steps}.isdisjoint(step.title for step in run.plan.steps)


def adopt(run: Run, plan: Plan, done: set[str], skipped: set[str], trust_flags: bool) -> None:
    """Make the file the contract.

    A flag on a known story is trusted only if the agent was away, and has not had a go at it.
    """
    old = {step.id: step for step in run.plan.steps}
    steps = {}
    for step in plan.steps:
        progress = run.steps.get(step.id, Progress())
        is_new = step.id not in old
        if not is_new and step.id in done:
            step.flag.open = old[step.id].flag.open
        if step.id in skipped and progress.status in OPEN:
            progress.status, progress.reason = "skipped", ""
        elif step.id not in done:
            back_in = (
                progress.status == "skipped" and not progress.reason and step.id not in skipped
            )
            if progress.status in DONE or back_in:
                progress = Progress()
        elif progress.status in OPEN:
            _take_flag(run, step.id, progress, is_new or trust_flags)
        steps[step.id] = progress
    run.plan, run.steps = plan, steps


def _take_flag(run: Run, step_id: str, progress: Progress, may_trust: bool) -> None:
    if progress.attempts and not progress.tree:  # a worker's flag never reaches this file unearned
        if progress.status == "parked" and not run.having("active"):
            progress.status = "active"
        progress.unjudged = True
    # A flag that was set back may return with a `git restore`, and is no more earned for that.
    elif may_trust and step_id not in run.set_back:
        progress.status = "inherited"
