"""A parallel worker's worktree: preparing it, and clearing it away."""

import math
import time
from pathlib import Path

from go_loop.checks.leftovers import ignored_work, noting_products
from go_loop.checks.repository import branch_of, git
from go_loop.checks.snapshot import snapshot
from go_loop.engine.paths import bookkeeping, moved
from go_loop.engine.plan import Step
from go_loop.engine.run import Progress, Run
from go_loop.engine.text import some
from go_loop.headless import worktrees
from go_loop.runs.iteration import mark_starting_point
from go_loop.runs.suite import shell_for
from go_loop.runs.transaction import edit_held
from go_loop.runs.waiting import Stop
from go_loop.store.records import Records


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
    with edit_held(records, mine) as run:
        run.produced |= mine.produced
        mark_starting_point(run, step)
        run.steps[step.id].prepared_at = time.time()
        run.steps[step.id].lands_on = progress.lands_on or branch_of(root)
        run.steps[step.id].base = progress.base or run.steps[step.id].base
    return run


def clear_away(records: Records, run: Run, steps: list[Step], checked_at: float = math.inf) -> None:
    """Remove the worktrees of stories that have landed, unless something in them did not."""
    for step in steps:
        tree = Path(run.steps[step.id].tree)
        if run.steps[step.id].status != "passed" or not (run.steps[step.id].tree and tree.is_dir()):
            continue
        if unlanded := _unlanded_files(run, run.steps[step.id], checked_at):
            text = f"{tree} is kept, since these did not land: {some(unlanded, 5)}"
            records.tell(run.id, "remark", text, step.id)
        else:
            worktrees.remove(Path(run.root), tree, _branch(tree))


def _unlanded_files(run: Run, progress: Progress, checked_at: float) -> list[str]:
    """An ignored file is the agent's if it last changed between the set-up and the checks."""
    tree, ours = Path(progress.tree), {*run.produced, *bookkeeping(run)}
    hidden = [
        entry
        for entry in ignored_work(tree)
        for path in [tree / entry]
        if any(
            progress.prepared_at < file.lstat().st_ctime < checked_at
            for file in (path.rglob("*") if entry.endswith("/") else [path])
            if not file.is_dir()
        )
    ]
    # A submodule's new commits are stored with the worktree, and would go with it.
    changed = git(tree, "diff", "--name-only", "-z", progress.base, "HEAD").split("\0")
    modules = [path for path in changed if path and (tree / path / ".git").exists()]
    return [path for path in (*snapshot(tree).dirty, *hidden) if path not in ours] + modules
