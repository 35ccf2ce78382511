"""A parallel worker's worktree: preparing it, and clearing it away."""

import time
from pathlib import Path

from go_loop.engine.paths import bookkeeping, moved
from go_loop.engine.plan import Step
from go_loop.engine.run import Progress, Run
from go_loop.engine.text import some
from go_loop.runs.iteration import mark_starting_point
from go_loop.runs.suite import shell_for
from go_loop.runs.transaction import edit, edit_as_holder
from go_loop.store.records import Records
from go_loop.system import worktrees
from go_loop.system.git import branch_of, read
from go_loop.system.snapshot import snapshot
from go_loop.system.stopping import Stop
from go_loop.system.uncommitted import ignored_work, noting_products


def _branch(tree: Path) -> str:
    return f"go-loop/{tree.name}"


def prepare(records: Records, mine: Run, step: Step, stop: Stop) -> Run:
    progress, root = mine.steps[step.id], Path(mine.root)
    tree = Path(progress.tree)
    if progress.base and tree.is_dir():
        return mine
    if not progress.base:  # whatever is there was cut short before any agent saw it
        worktrees.remove(root, tree, _branch(tree))
    worktrees.add(root, tree, _branch(tree))
    worktrees.copy_in(root, tree, Path(mine.plan.path))
    with noting_products(mine, tree, snapshot(tree)):
        folder = Path(moved(mine, mine.folder, progress.tree))
        worktrees.set_up(folder, mine.settings.setup, shell_for(records, mine, stop))
    with edit_as_holder(records, mine) as run:
        run.produced |= mine.produced
        mark_starting_point(run, step)
        run.steps[step.id].prepared_at = time.time()
        run.steps[step.id].lands_on = progress.lands_on or branch_of(root)
        run.steps[step.id].base = progress.base or run.steps[step.id].base
    return run


def clear_away(records: Records, run: Run, step: Step, hidden: list[str] | None = None) -> None:
    """Remove the worktree of a story that has landed, unless something in it did not.

    `hidden` is what `agents_ignored_files` gave before the checks wrote theirs.
    """
    progress = run.steps[step.id]
    tree = Path(progress.tree)
    if progress.status != "passed" or not (progress.tree and tree.is_dir()):
        return
    hidden = agents_ignored_files(run, step) if hidden is None else hidden
    files = [*snapshot(tree).dirty, *hidden]
    ours = {*run.produced, *bookkeeping(run)}
    if unlanded := [path for path in files if path not in ours] + _changed_submodules(progress):
        text = f"{tree} is kept, since these did not land: {some(unlanded, 5)}"
        with edit(records, run.id) as stored:
            stored.steps[step.id].review = list(dict.fromkeys([*progress.review, text]))
    else:
        worktrees.remove(Path(run.root), tree, _branch(tree))


def agents_ignored_files(run: Run, step: Step) -> list[str]:
    """Those that changed since the worktree was prepared."""
    tree, since = Path(run.steps[step.id].tree), run.steps[step.id].prepared_at
    ours = {tree / name for name in bookkeeping(run)}

    def has_changed(entry: str) -> bool:
        files = set((tree / entry).rglob("*")) if entry.endswith("/") else {tree / entry}
        return any(not file.is_dir() and file.lstat().st_ctime > since for file in files - ours)

    return list(filter(has_changed, ignored_work(tree)))


def _changed_submodules(progress: Progress) -> list[str]:
    """Their new commits are stored with the worktree, and would go with it."""
    tree = Path(progress.tree)
    changed = read(tree, "diff", "--name-only", "-z", progress.base, "HEAD").split("\0")
    return [path for path in changed if path and (tree / path / ".git").exists()]
