"""What a new run takes over from the last run of the same plan."""

from pathlib import Path

from go_loop.engine.contract import breaches, is_another_plan
from go_loop.engine.order import remaining
from go_loop.engine.paths import bookkeeping, plan_key, tree_of
from go_loop.engine.progress import Progress
from go_loop.engine.run import Run
from go_loop.engine.summaries import unlanded
from go_loop.engine.text import first_line, one_line
from go_loop.git.hidden import hidden_files
from go_loop.git.uncommitted import left_by_agent
from go_loop.runs.handle import RunHandle
from go_loop.runs.lookup import runs_here


def follow_on(handle: RunHandle) -> list[str]:
    return _take_over_words(handle) + _on_what_was_left(handle)


def _on_what_was_left(handle: RunHandle) -> list[str]:
    """Say what the last run had objected to, since a new run trusts the files as they are."""
    run = handle.run
    of_this_plan = (each for each in runs_here(handle.records) if each.plan.path == run.plan.path)
    last = next(of_this_plan, None)
    if not last or last.status == "complete" or is_another_plan(last, run.plan):
        return []
    _note_half_done(run, last)
    left = _left_open(run, last)
    if not left:
        return []
    return [
        f"This new run trusts the files as they are now. Run {last.id} left these open:",
        *(f"  {line}" for line in left[:10]),
        f"To go on with that one instead: cancel any new one, then `go-loop resume {last.id}`.",
    ]


def _take_over_words(handle: RunHandle) -> list[str]:
    """The agents' notes, and what the person told a run that did not finish.

    The last run may have worked in another worktree. It had the words of those before it.
    """
    run = handle.run
    for earlier in handle.records.newest_first():
        if plan_key(earlier) == plan_key(run) and not is_another_plan(earlier, run.plan):
            run.notes = earlier.notes
            run.told = earlier.told if earlier.status != "complete" else []
            break
    return [f"Still passed on, as you told the last run: {one_line(words)}" for words in run.told]


def _note_half_done(run: Run, last: Run) -> None:
    for step in last.having("active"):
        if tree_of(last, step) != last.tree:  # Its files are not in this tree.
            continue
        progress = last.steps[step.id]
        files = left_by_agent(last, progress) | _hidden_since(Path(run.root), progress)
        for path in bookkeeping(run):
            files.pop(path, None)
        run.uncommitted.half_done = files


def _hidden_since(root: Path, progress: Progress) -> dict[str, str]:
    """The files that git overlooks, and that are new or changed since the step began."""
    before = progress.start.hidden
    if before is None:
        return {}
    now = hidden_files(root)
    return {path: content for path, content in now.items() if before.get(path) != content}


def _left_open(run: Run, last: Run) -> list[str]:
    skipped = {step.id for step in run.having("skipped")}
    marked = {step.id for step in run.having("inherited")}
    left = breaches(last, last.plan.steps, run.plan, skipped)
    for step in last.having("active"):
        left += map(first_line, last.steps[step.id].feedback)
    if last.plan.criteria != run.plan.criteria:
        left.append("the success criteria have changed")
    for step in remaining(last):
        left += [f"advice on case {case}" for case in last.steps[step.id].snag.advice]
    for step in last.having("active"):
        if step.id in marked:
            left.append(f"story {step.id} had not passed, but now counts as done, unchecked")
    left += unlanded(last)
    for step_id in last.ending.set_back:
        left.append(f"story {step_id} had not passed, so its flag was cleared")
    return left
