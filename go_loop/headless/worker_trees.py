"""A parallel worker's worktree: preparing it, and clearing it away."""

import time
from dataclasses import replace
from pathlib import Path

from go_loop.engine.paths import bookkeeping
from go_loop.engine.plan import Step
from go_loop.engine.progress import Progress
from go_loop.engine.run import Run
from go_loop.engine.text import some
from go_loop.runs.baseline import FIRST_WORKER
from go_loop.runs.iteration import starting_point
from go_loop.runs.judge import workbench_for
from go_loop.runs.transaction import edit, edit_as_holder
from go_loop.store.home import home
from go_loop.store.records import Records
from go_loop.system import git, worktrees
from go_loop.system.git import branch_of
from go_loop.system.listing import ignored_work
from go_loop.system.snapshot import snapshot
from go_loop.system.stopping import Stop


def branch_name(tree: Path) -> str:
    return f"go-loop/{tree.name}"


def prepare(records: Records, run: Run, step: Step, stop: Stop) -> Run:
    root, base = Path(run.root), run.steps[step.id].start.base
    tree = Path(run.steps[step.id].worktree.path)
    if base and tree.is_dir():
        return run
    if (
        not base and tree.exists()
    ):  # Anything here is from a setup that was interrupted, so it holds no work.
        worktrees.remove(root, tree, branch_name(tree))
    worktrees.add(root, tree, branch_name(tree), stop)
    worktrees.copy_in(root, tree, Path(run.plan.path))
    bench = workbench_for(records, run, step, stop)
    worktrees.set_up(bench.folder, run.settings.setup, bench.shell)
    produced, (start, digest), branch = (
        bench.produced(),
        starting_point(run, tree, stop),
        branch_of(root),
    )
    with edit_as_holder(records, run) as run:
        run.uncommitted.produced |= produced
        progress = run.steps[step.id]
        progress.start, progress.turns.fingerprint = replace(start, base=base or start.base), digest
        progress.worktree.prepared_at = time.time()
        progress.worktree.lands_on = progress.worktree.lands_on or branch
    return run


def queue_tree(run: Run) -> Path:
    return home() / "worktrees" / f"{run.id}-queue"


def prepare_queue_tree(records: Records, run: Run, stop: Stop) -> Path:
    """The worktree in which the baseline is taken and batches are checked. It holds no work."""
    tree = queue_tree(run)
    if not tree.is_dir():
        worktrees.add(Path(run.root), tree, branch_name(tree), stop)
        bench = workbench_for(records, run, None, stop, tree)
        bench.env = FIRST_WORKER
        worktrees.set_up(bench.folder, run.settings.setup, bench.shell)
    return tree


def remove_queue_tree(run: Run) -> None:
    if (tree := queue_tree(run)).is_dir():
        worktrees.remove(Path(run.root), tree, branch_name(tree))


def clear_away(records: Records, run: Run, step: Step, hidden: list[str] | None = None) -> None:
    """Remove the worktree of a story that has landed, unless something in it did not.

    `hidden` is what `agents_ignored_files` gave before the checks wrote theirs.
    """
    progress = run.steps[step.id]
    tree = Path(progress.worktree.path)
    if progress.status != "passed" or not (progress.worktree.path and tree.is_dir()):
        return
    hidden = agents_ignored_files(run, step) if hidden is None else hidden
    files = [*snapshot(tree).dirty, *hidden]
    ours = {*run.uncommitted.produced, *bookkeeping(run)}
    if unlanded := [path for path in files if path not in ours] + _changed_submodules(progress):
        text = f"{tree} is kept, since these did not land: {some(unlanded, 5)}"
        with edit(records, run.id) as stored:
            stored.steps[step.id].result.review = list(
                dict.fromkeys([*progress.result.review, text])
            )
    else:
        worktrees.remove(Path(run.root), tree, branch_name(tree))


def agents_ignored_files(run: Run, step: Step) -> list[str]:
    """The git-ignored files that changed since the worktree was prepared."""
    tree, since = Path(run.steps[step.id].worktree.path), run.steps[step.id].worktree.prepared_at
    ours = {tree / name for name in bookkeeping(run)}

    def has_changed(entry: str) -> bool:
        files = set((tree / entry).rglob("*")) if entry.endswith("/") else {tree / entry}
        return any(not file.is_dir() and file.lstat().st_ctime > since for file in files - ours)

    return list(filter(has_changed, ignored_work(tree)))


def _changed_submodules(progress: Progress) -> list[str]:
    """The submodules with new commits, which would be lost if the worktree were removed."""
    tree = Path(progress.worktree.path)
    changed = git.changed_files(tree, progress.start.base, "HEAD")
    return [
        path
        for path in changed
        if (tree / path / ".git").exists() and not git.is_pushed(tree / path)
    ]
