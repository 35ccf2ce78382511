"""A parallel worker's worktree: preparing it, and clearing it away."""

import time
from dataclasses import replace
from pathlib import Path

from go_loop.checkouts import worktrees
from go_loop.engine import events
from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.text import some
from go_loop.git.repository import branch_of
from go_loop.git.worktree_contents import is_locked
from go_loop.headless.unlanded import Written, ignored_files_written, note_prepared, unlanded
from go_loop.runs.handle import RunHandle
from go_loop.runs.loop.baseline import FIRST_WORKER
from go_loop.runs.loop.iteration import starting_point
from go_loop.runs.loop.judge import workbench_for
from go_loop.runs.sites import WorkerTree, site_of
from go_loop.store.home import home
from go_loop.system.stopping import Stop

_AGAIN = "-again"  # Added to a worktree's name for the one that takes its place.


def branch_name(tree: Path) -> str:
    return f"go-loop/{tree.name}"


def prepare(handle: RunHandle, step: Step, stop: Stop) -> None:
    site = site_of(handle.run, step)
    if site.is_prepared():
        return
    if site.tree.is_dir():
        _leave_half_prepared(handle, step)
    run = handle.run
    root = Path(run.root)
    tree = site_of(run, step).tree
    try:
        worktrees.add(root, tree, branch_name(tree), stop)
        worktrees.copy_in(root, tree, Path(run.plan.path))
        bench = workbench_for(handle, step, stop)
        worktrees.set_up(bench.folder, run.settings.setup, bench.shell)
    except (Refusal, Interrupted):
        with handle.edit() as run:  # What is written from now on is someone's work.
            if step.id in run.steps:
                run.steps[step.id].worktree.prepared_at = time.time()
        raise
    produced = bench.produced()
    start, digest = starting_point(run, tree, stop)
    branch = branch_of(root)
    with handle.edit_as_holder() as run:
        run.uncommitted.produced |= produced
        progress = run.steps[step.id]
        progress.start = replace(start, base=progress.start.base or start.base)
        progress.turns.fingerprint = digest
        progress.worktree.prepared_at = time.time()
        progress.worktree.lands_on = progress.worktree.lands_on or branch


def _leave_half_prepared(handle: RunHandle, step: Step) -> None:
    """Remove what an unfinished setup left. If someone may have worked there, take a new folder."""
    run = handle.run
    tree = site_of(run, step).tree
    if not _reason_to_keep(run, step):
        worktrees.remove(Path(run.root), tree, branch_name(tree))
        return
    with handle.edit_as_holder() as run:
        worktree = run.steps[step.id].worktree
        worktree.path = f"{tree}{_AGAIN}"
        worktree.prepared_at = 0
        run.events.append(events.remark(_half_prepared(tree), step.id))


def _half_prepared(tree: Path) -> str:
    return f"{tree} is kept, since its setup did not finish and it may hold someone's work"


def queue_tree(run: Run) -> Path:
    return home() / "worktrees" / f"{run.id}-queue"


def prepare_queue_tree(handle: RunHandle, stop: Stop) -> Path:
    """The worktree in which the baseline is taken and batches are checked. It holds no work."""
    run = handle.run
    tree = queue_tree(run)
    if not tree.is_dir():
        worktrees.add(Path(run.root), tree, branch_name(tree), stop)
        bench = workbench_for(handle, None, stop, tree)
        bench.env |= FIRST_WORKER
        worktrees.set_up(bench.folder, run.settings.setup, bench.shell)
        note_prepared(tree)
    return tree


def remove_queue_tree(run: Run) -> None:
    tree = queue_tree(run)
    if tree.is_dir():
        worktrees.remove(Path(run.root), tree, branch_name(tree))


def clear_away(handle: RunHandle, site: WorkerTree, written: Written | None = None) -> None:
    """Remove the worktree of a story that has landed, unless something in it did not.

    `written` is what `ignored_files_written` gave before the checks wrote theirs.
    """
    run = handle.run
    step = site.step
    tree = site.tree
    progress = run.steps[step.id]
    is_over = progress.status == "passed" or progress.result.answer
    if not is_over or not tree.is_dir():
        return
    reason = _reason_to_keep(run, step, written)
    if not reason:
        worktrees.remove(Path(run.root), tree, branch_name(tree))
        reason = "git could not remove it" if tree.exists() else ""
    kept = f"{tree} is kept, since "
    review = [text for text in progress.result.to_check if not text.startswith(kept)]
    if reason:
        review.append(kept + reason)
    while tree.name.endswith(_AGAIN):
        tree = tree.with_name(tree.name.removesuffix(_AGAIN))
        if tree.is_dir() and _half_prepared(tree) not in review:
            review.append(_half_prepared(tree))
    if review != progress.result.to_check:
        with handle.edit() as stored:
            stored.steps[step.id].result.to_check = review


def _reason_to_keep(run: Run, step: Step, written: Written | None = None) -> str:
    tree = site_of(run, step).tree
    if not (tree / ".git").exists():
        return "it is no longer a worktree"
    if is_locked(tree):
        return "it is locked"
    if written is None:
        written = ignored_files_written(run, step)
    work = unlanded(run, step, written, queue_tree(run))
    return f"these did not land: {some(work, 5)}" if work else ""
