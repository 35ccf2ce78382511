"""The plan in the person's own tree, of which a run in a worktree has only a copy."""

import os
from pathlib import Path

from go_loop.engine.contract import counterparts, is_another_plan
from go_loop.engine.errors import Refusal
from go_loop.engine.paths import target_at_home
from go_loop.engine.plan import Plan
from go_loop.engine.run import Run
from go_loop.git.snapshot import digest
from go_loop.plans.registry import source_of
from go_loop.runs.handle import RunHandle
from go_loop.runs.plan.plan_file import path_in, read_in
from go_loop.store.files import dated_name, write_atomic


def note_as_copied(run: Run) -> None:
    if run.plan.path and target_at_home(run) != run.plan.path:
        run.persons_plan_digest = digest(target_at_home(run))


def is_edited(run: Run) -> bool:
    """Whether the person's file has changed since the run took its copy."""
    if not run.persons_plan_digest or not os.path.isdir(run.root):
        return False
    path = target_at_home(run)
    return os.path.isfile(path) and digest(path) != run.persons_plan_digest


def unseen_edit(run: Run) -> str:
    """For the person, who may think that the run follows their file."""
    if run.status == "complete" or not is_edited(run):  # A merge of its work changes the file too.
        return ""
    return f"Your {Path(run.plan.path).name} has changed, and the run still has the older copy."


def plan_to_reload(run: Run) -> Plan:
    if not is_edited(run):
        return read_in(run, run.tree).plan
    plan = source_of(run.plan, Path(target_at_home(run))).read().plan
    if run.plan.has_stories and is_another_plan(run, plan):
        raise Refusal(
            f"{target_at_home(run)} now has none of this run's stories. Start a run of its own "
            f"for it, or edit the run's copy: {run.plan.path}"
        )
    return plan


def copy_into_worktree(handle: RunHandle) -> list[str]:
    """Replace the run's copy with the person's edited file, and keep the run's marks."""
    run = handle.run
    if not is_edited(run):
        return []
    in_file = counterparts(run, plan_to_reload(run))
    done = read_in(run, run.tree).done
    copy = path_in(run, run.tree)
    # The marks are set in a draft, so that an agent at work never sees the plan without them.
    draft = handle.folder / "reloaded" / copy.name
    write_atomic(draft, Path(target_at_home(run)).read_bytes())
    source = source_of(run.plan, draft)
    markable = {old_id: new for old_id, new in in_file.items() if not new.has_no_mark}
    reopened = {old_id for old_id in markable if run.steps[old_id].reopened}
    source.mark([new for old_id, new in markable.items() if old_id in done], done=True)
    source.mark([markable[old_id] for old_id in reopened - done], done=False)

    backup = handle.folder / "backups" / dated_name() / copy.name
    write_atomic(backup, copy.read_bytes())
    write_atomic(copy, draft.read_bytes())
    note_as_copied(run)
    return [f"Copied your {copy.name} into the worktree. The run's last copy is in {backup.parent}"]
