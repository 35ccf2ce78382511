"""Taking in what the person changed while the agent was away."""

from pathlib import Path
from typing import NamedTuple

from go_loop.engine.paths import bookkeeping
from go_loop.engine.run import Run
from go_loop.gates.project_tests import choose_suite
from go_loop.git.listing import protected_files
from go_loop.git.snapshot import Snapshot, fingerprint, snapshot
from go_loop.git.uncommitted import left_by_agent
from go_loop.options.request import Request
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.runs.plan import persons_file
from go_loop.runs.safekeeping.backups import keep_copies
from go_loop.runs.safekeeping.losses import note_losses
from go_loop.runs.sites import active_in_own_tree


class Synced(NamedTuple):
    remarks: list[str]
    baseline_is_stale: bool


def sync_on_resume(handle: RunHandle, request: Request) -> Synced:
    """Bring `handle.run` up to date with the files. It is not stored."""
    run = handle.run
    if not Path(run.tree).is_dir():
        run.tree = run.root
    tree = Path(run.tree)
    state = snapshot(tree)
    if not run.ending.tidied:  # After a crash, nothing else shows what was lost.
        note_losses(run)
    now = fingerprint(tree, state, bookkeeping(run))
    files_changed = run.ending.tidied and now != run.ending.left_fingerprint

    remarks = persons_file.copy_into_worktree(handle) if request.reload else []
    adoption = kind_of(run).reread(handle, request)
    run.ending.crashed = False
    remarks += adoption.remarks + _copy_uncommitted(handle, state)
    if unseen_edit := persons_file.unseen_edit(run):
        remarks.append(f"{unseen_edit} To adopt it: go-loop reload --run {run.id}")
    _move_starting_points(run, request, state)
    names_checks = "verify" in request.named or "no_tests" in request.named
    has_other_checks = names_checks or adoption.has_other_checks
    if has_other_checks or adoption.needs_new_suite:
        run.suite = choose_suite(run, "verify" in request.named)
    # Keep the old baseline in the middle of a step, or a pause could hide a weakened test.
    if has_other_checks or (files_changed and not run.having("active")):
        return Synced(remarks, baseline_is_stale=True)
    if files_changed and handle.baseline.exists():
        remarks.append(
            "Files changed while the work was half done. The tests are still compared with how "
            "they were before it began, so if you removed one, the agent has to give a waiver."
        )
    return Synced(remarks, baseline_is_stale=False)


def _copy_uncommitted(handle: RunHandle, in_tree: Snapshot) -> list[str]:
    run = handle.run
    in_root = in_tree if run.tree == run.root else snapshot(Path(run.root))
    as_left = set()
    for path, content in run.ending.left_dirty.items():
        if in_root.dirty.get(path) == content:
            as_left.add(path)
    return keep_copies(handle, in_root, by_agent=as_left)


def _move_starting_points(run: Run, request: Request, state: Snapshot) -> None:
    """What the person has changed meanwhile must not count against the step under way."""
    for progress in active_in_own_tree(run):
        if run.ending.tidied:
            by_agent = left_by_agent(run, progress)
            for path in state.dirty.keys() - by_agent:
                progress.start.already_dirty[path] = state.dirty[path]
        if run.ending.intact or request.reload or "protect" in request.named:
            progress.start.protected = protected_files(Path(run.tree), run.settings.protect)
