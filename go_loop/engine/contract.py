"""How a plan, as its file reads now, differs from the contract."""

from go_loop.engine.plan import Plan, Step
from go_loop.engine.progress import Progress
from go_loop.engine.run import Run
from go_loop.engine.statuses import DONE, OPEN
from go_loop.engine.text import one_line, tagged, unformatted


def breaches(run: Run, now: Plan, skipped: set[str]) -> list[str]:
    """The differences from the contract that only the person may make."""
    contract, stories = run.plan, {step.id: step for step in now.steps}
    found = []
    if now.verify != contract.verify:
        found.append(f"the top-level verify changed {_change(contract.verify, now.verify)}")
    for step in contract.steps:
        if step.lives_in_the_run:
            continue
        if step.id not in stories:
            found.append(f"story {tagged(step.id)} is gone")
            continue
        if step.id in skipped and run.steps[step.id].status in OPEN:
            found.append(f"story {tagged(step.id)} was set aside")
        for name in _changed_terms(step, stories[step.id]):
            change = _change(getattr(step, name), getattr(stories[step.id], name))
            found.append(f"story {tagged(step.id)}: {name} changed {change}")
    return found


def _change(old: str | list[str], new: str | list[str]) -> str:
    """Only the items that differ."""
    before, after = ([each] if isinstance(each, str) else each for each in (old, new))
    gone = " and ".join(f'"{one_line(item)}"' for item in before if item not in after)
    added = " and ".join(f'"{one_line(item)}"' for item in after if item not in before)
    if gone and added:
        return f"from {gone} to {added}"
    if gone or added:
        return f"by removing {gone}" if gone else f"by adding {added}"
    return "by reordering or repeating items"


def _changed_terms(old: Step, new: Step) -> list[str]:
    changed = [name for name in ("title", "verify") if getattr(old, name) != getattr(new, name)]
    if not (old.boxes or new.boxes):
        return changed if old.criteria == new.criteria else [*changed, "criteria"]
    # In Markdown, ticking a box removes a criterion, so the text of all boxes is compared instead.
    # A line added under a box is only a note.
    are_kept = len(old.boxes) == len(new.boxes) and all(
        f"{now}\n".startswith(f"{was}\n") for was, now in zip(old.boxes, new.boxes, strict=True)
    )
    return changed if are_kept else [*changed, "boxes"]


def _describes_the_same(plan: Plan, old: Step, new: Step) -> bool:
    # The agent may add notes to a Markdown story's text, so added lines do not count.
    if plan.format == "markdown":
        was, now = (set(map(unformatted, step.description.splitlines())) for step in (old, new))
        return was <= now
    return old.description == new.description


def differences(run: Run, now: Plan, skipped: set[str]) -> list[str]:
    """Everything that adopting the file would change."""
    old = {step.id: step for step in run.plan.steps}
    found = breaches(run, now, skipped)
    for step in now.steps:
        if step.id not in old:
            found.append(f"story {tagged(step.id)} is new: {step.title}")
        elif step.needs != old[step.id].needs or not _describes_the_same(now, old[step.id], step):
            found.append(f"story {tagged(step.id)}: description or dependencies changed")
    kept = dict.fromkeys(
        step.id for step in now.steps if step.id in old and not step.lives_in_the_run
    )
    if list(kept) != [step_id for step_id in old if step_id in kept]:
        found.append("the order changed")
    if now.criteria != run.plan.criteria:
        found.append("the success criteria changed")
    if now.budget != run.plan.budget:
        found.append("the budget changed")
    return found


def is_another_plan(run: Run, now: Plan) -> bool:
    """Whether the file has since been reused for something else, as on another branch."""
    titles = {step.title for step in now.steps if not step.lives_in_the_run}
    return titles.isdisjoint(step.title for step in run.plan.steps)


def adopt(run: Run, plan: Plan, done: set[str], skipped: set[str], trust_marks: bool) -> None:
    """Make the file the contract. `trust_marks` says that only the person can have edited it."""
    old = {step.id: step for step in run.plan.steps}
    steps = {}
    for step in plan.steps:
        progress = run.steps.get(step.id, Progress())
        # Keep the old flag: once it is set, the file no longer shows its "not done" value.
        if step.id in old and step.id in done:
            step.flag.open = old[step.id].flag.open
        if step.id in old and step.boxes and progress.turns.attempts and progress.status in OPEN:
            _keep_unchecked_criteria(old[step.id], step, step.id in done)
        was_skipped_by_file = progress.status == "skipped" and not progress.snag.reason
        is_back_in = was_skipped_by_file and step.id not in skipped
        if step.id in skipped and progress.status in OPEN:
            progress.move_to("skipped")
            progress.snag.reason = ""
        elif step.id in done and progress.status in OPEN:
            _take_mark(run, step.id, progress, is_trusted=trust_marks or step.id not in old)
        elif step.id not in done and (progress.status in DONE or is_back_in):
            progress = Progress()
        steps[step.id] = progress
    run.plan, run.steps = plan, steps


def _keep_unchecked_criteria(old: Step, new: Step, is_marked: bool) -> None:
    """Keep a box as a criterion until its story has passed, even if the agent has ticked it."""
    ticked = [text for text in old.criteria if text in new.boxes]
    still_open = [] if is_marked and ticked else new.criteria
    new.criteria = list(dict.fromkeys(ticked + still_open))
    by_hand = [name for name in old.by_hand if any(box.startswith(name) for box in new.boxes)]
    new.by_hand = list(dict.fromkeys(by_hand + new.by_hand))


def _take_mark(run: Run, step_id: str, progress: Progress, is_trusted: bool) -> None:
    # The agent may have set the mark itself, unless it worked in a worktree of its own.
    if progress.turns.attempts and not progress.worktree.path:
        if progress.status == "parked" and not run.having("active"):
            progress.move_to("active")
        progress.turns.unjudged = True
    # `git restore` can bring back a mark that we cleared, so that one is not trusted.
    elif is_trusted and step_id not in run.ending.set_back:
        progress.move_to("inherited")
