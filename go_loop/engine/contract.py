"""How a plan, as its file reads now, differs from the contract."""

from collections.abc import Iterator

from go_loop.engine.added import BY_THE_PERSON
from go_loop.engine.plan import Plan, Step
from go_loop.engine.progress import Progress
from go_loop.engine.run import Run
from go_loop.engine.statuses import DONE, OPEN
from go_loop.engine.text import one_line, tagged, unformatted

_OUTDATED = "It was edited after it passed, so its evidence is about the earlier text."


def counterparts(run: Run, now: Plan) -> dict[str, Step]:
    """The file's story for each id of the contract. A deleted one has none."""
    by_id = {step.id: step for step in now.steps}
    found = {step_id: by_id[step_id] for step_id in run.steps if step_id in by_id}
    if now.format == "markdown" and len(found) < min(len(run.steps), len(by_id)):
        found.update(_reworded(run, now))
    return found


def _reworded(run: Run, now: Plan) -> Iterator[tuple[str, Step]]:
    """A Markdown story's id comes from its title, so a reworded one is known by its place."""
    from difflib import SequenceMatcher

    old = [step for step in run.plan.steps if not step.lives_in_the_run]
    new = [step for step in now.steps if not step.lives_in_the_run]
    blocks = SequenceMatcher(None, [s.id for s in old], [s.id for s in new], autojunk=False)
    ids_in_file = {step.id for step in new}
    for _, old_start, old_end, new_start, new_end in blocks.get_opcodes():
        gone = [step for step in old[old_start:old_end] if step.id not in ids_in_file]
        unknown = [step for step in new[new_start:new_end] if step.id not in run.steps]
        for step in gone:
            candidates = [each for each in unknown if _may_replace(each, run.steps[step.id])]
            if not candidates:
                continue
            likeness = [
                SequenceMatcher(None, step.title, c.title).quick_ratio() for c in candidates
            ]
            closest = candidates[likeness.index(max(likeness))]
            unknown.remove(closest)
            yield step.id, closest


def _may_replace(new: Step, old: Progress) -> bool:
    """Nothing would tell of a new story that was taken for a dismissed one."""
    if not _is_dismissed(old):
        return True
    return old.hold is not None and old.hold.new_id == new.id


def _is_dismissed(progress: Progress) -> bool:
    """Whether it no longer matters what the file says of the story."""
    return progress.status == "skipped" or (progress.status == "accepted" and bool(progress.hold))


def fixed_stories(run: Run) -> list[Step]:
    """The stories whose editing is objected to. One that waits is held instead."""
    steps = run.having("active", *DONE)
    return [step for step in steps if not _is_dismissed(run.steps[step.id])]


def breaches(run: Run, stories: list[Step], now: Plan, skipped: set[str]) -> list[str]:
    """The edits to these stories, and to the whole plan's checks, that only the person may make."""
    in_file = counterparts(run, now)
    found = []
    if now.verify != run.plan.verify:
        found.append(f"the top-level verify changed {_change(run.plan.verify, now.verify)}")
    for step in stories:
        new = in_file.get(step.id)
        if step.lives_in_the_run:
            continue
        if not new:
            found.append(f"story {tagged(step.id)} is gone")
            continue
        if new.id in skipped and run.steps[step.id].status in OPEN:
            found.append(f"story {tagged(step.id)} was set aside")
        found += [f"story {tagged(step.id)}: {change}" for change in _changed_terms(step, new)]
    return found


def is_changed(now: Plan, old: Step, new: Step) -> bool:
    return bool(_changed_terms(old, new)) or not _describes_the_same(now, old, new)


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
    changes = []
    if old.title != new.title:
        changes.append(f"title changed {_change(old.title, new.title)}")
    elif old.id != new.id:
        changes.append(f"id changed {_change(old.id, new.id)}")
    commands = old.verify + old.withheld_verify
    if commands != new.verify:
        changes.append(f"verify changed {_change(commands, new.verify)}")
    # In Markdown, ticking a box removes a criterion, so the text of all boxes is compared instead.
    if old.boxes or new.boxes:
        says_only_its_title = (old.boxes, new.boxes) == ([old.title], [new.title])
        if not says_only_its_title and not _keeps_its_boxes(old, new):
            changes.append(f"boxes changed {_change(old.boxes, new.boxes)}")
    elif old.criteria != new.criteria:
        changes.append(f"criteria changed {_change(old.criteria, new.criteria)}")
    return changes


def _keeps_its_boxes(old: Step, new: Step) -> bool:
    """A line added under a box is only a note."""
    if len(old.boxes) != len(new.boxes):
        return False
    pairs = zip(old.boxes, new.boxes, strict=True)
    return all(f"{now}\n".startswith(f"{was}\n") for was, now in pairs)


def _describes_the_same(plan: Plan, old: Step, new: Step) -> bool:
    # The agent may add notes to a Markdown story's text, so added lines do not count.
    if plan.format == "markdown":
        was, now = (set(map(unformatted, step.description.splitlines())) for step in (old, new))
        return was <= now
    return old.description == new.description


def differences(run: Run, now: Plan, skipped: set[str]) -> list[str]:
    """Everything that adopting the file would change."""
    old = {step.id: step for step in run.plan.steps}
    found = breaches(run, run.plan.steps, now, skipped)
    known = {step.id for step in counterparts(run, now).values()}
    for step in now.steps:
        name = f"story {tagged(step.id)}"
        was = old.get(step.id)
        if step.id not in known:
            found.append(f"{name} is new: {step.title}")
        if was and (step.needs != was.needs or not _describes_the_same(now, was, step)):
            found.append(f"{name}: description or dependencies changed")
        if step.verify and (step.id not in known or (was and was.withheld_verify)):
            found.append(f"{name} brings a command: {' and '.join(map(one_line, step.verify))}")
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
    added_by = {new.id: old[old_id].added_by for old_id, new in counterparts(run, plan).items()}
    steps = {}
    for step in plan.steps:
        step.added_by = added_by.get(step.id, BY_THE_PERSON)
        progress = run.steps.get(step.id, Progress())
        progress.hold = None
        # Keep the old flag: once it is set, the file no longer shows its "not done" value.
        if step.id in old and step.id in done:
            step.flag.open = old[step.id].flag.open
        if step.id in old and step.boxes and progress.turns.attempts and progress.status in OPEN:
            _keep_unchecked_criteria(old[step.id], step, step.id in done)
        if progress.status == "passed" and _changed_terms(old[step.id], step):
            progress.result.to_check = list(dict.fromkeys([*progress.result.to_check, _OUTDATED]))
        was_skipped_by_file = progress.status == "skipped" and not progress.snag.reason
        is_back_in = was_skipped_by_file and step.id not in skipped
        if step.id in skipped and progress.status in OPEN:
            progress.move_to("skipped")
            progress.snag.reason = ""
        elif step.id in done and progress.status in OPEN:
            _take_mark(run, step.id, progress, is_trusted=trust_marks)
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
