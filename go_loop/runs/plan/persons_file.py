"""The plan in the person's own tree, of which a run in a worktree has only a copy."""

import os
from contextlib import suppress
from pathlib import Path

from go_loop.engine.contract import differences, is_another_plan, is_changed
from go_loop.engine.errors import Refusal
from go_loop.engine.paths import target_at_home
from go_loop.engine.plan import Plan, Step
from go_loop.engine.run import Run
from go_loop.engine.statuses import DONE
from go_loop.git.snapshot import digest
from go_loop.plans.registry import source_of
from go_loop.plans.source import Reading
from go_loop.runs.handle import RunHandle
from go_loop.runs.plan.plan_file import path_in, read_in
from go_loop.store.files import dated_name, write_atomic


def note_as_copied(run: Run) -> None:
    if run.plan.path and target_at_home(run) != run.plan.path:
        run.persons_plan_digest = digest(target_at_home(run))


def _is_edited(run: Run) -> bool:
    """Whether the person's file has changed since the run took its copy."""
    if not run.persons_plan_digest or not os.path.isdir(run.root):
        return False
    path = target_at_home(run)
    return os.path.isfile(path) and digest(path) != run.persons_plan_digest


def _read(run: Run) -> Reading:
    return source_of(run.plan, Path(target_at_home(run))).read()


def _unchanged_stories(run: Run, theirs: Plan) -> list[Step]:
    """Those of their stories that can have a mark, and that read just as the run has them."""
    ours = {step.id: step for step in run.plan.steps}
    same = []
    for step in theirs.steps:
        if step.id in ours and not step.has_no_mark and not is_changed(theirs, ours[step.id], step):
            same.append(step)
    return same


def unseen_edit(run: Run) -> str:
    """For the person, who may think that the run follows their file."""
    if not _is_edited(run):
        return ""
    with suppress(Refusal):
        theirs = _read(run)
        # A merge of the run's work changes the file too, but only its marks.
        if not differences(run, theirs.plan, theirs.skipped):
            return ""
    return f"Your {Path(run.plan.path).name} has changed, and the run still has the older copy."


def lacks_the_marks(run: Run) -> bool:
    """Whether stories that the run has done are open in their file, as in an untracked one."""
    theirs = _read(run)
    done = {step.id for step in run.having(*DONE)}
    return any(step.id in done - theirs.done for step in _unchanged_stories(run, theirs.plan))


def plan_to_reload(run: Run) -> Plan:
    if not _is_edited(run):
        return read_in(run, run.tree).plan
    plan = _read(run).plan
    if run.plan.has_stories and is_another_plan(run, plan):
        raise Refusal(
            f"{target_at_home(run)} now has none of this run's stories. Start a run of its own "
            f"for it, or edit the run's copy: {run.plan.path}"
        )
    return plan


def copy_into_worktree(handle: RunHandle) -> list[str]:
    """Replace the run's copy with the person's edited file. An unchanged story keeps its mark."""
    run = handle.run
    if not _is_edited(run):
        return []
    unchanged = _unchanged_stories(run, plan_to_reload(run))
    done = read_in(run, run.tree).done
    copy = path_in(run, run.tree)
    # The marks are set in a draft, so that an agent at work never sees the plan without them.
    draft = handle.folder / "reloaded" / copy.name
    write_atomic(draft, Path(target_at_home(run)).read_bytes())
    source = source_of(run.plan, draft)
    reopened = [step for step in unchanged if run.steps[step.id].reopened]
    source.mark([step for step in unchanged if step.id in done], done=True)
    source.mark([step for step in reopened if step.id not in done], done=False)

    backup = handle.folder / "backups" / dated_name() / copy.name
    write_atomic(backup, copy.read_bytes())
    write_atomic(copy, draft.read_bytes())
    note_as_copied(run)
    return [
        f"Copied your {copy.name} into the worktree. The run's last copy is in {backup.parent}",
        "That copy has your edit and the run's marks, so keep it if the merge finds a conflict.",
    ]
