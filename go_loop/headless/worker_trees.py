"""A parallel worker's worktree: preparing it, and clearing it away."""

from pathlib import Path

from go_loop.checks.leftovers import OUTPUT, noting_products
from go_loop.checks.repository import branch_of
from go_loop.checks.snapshot import ignored, matches, snapshot
from go_loop.engine.paths import bookkeeping, moved
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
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
        run.steps[step.id].lands_on = progress.lands_on or branch_of(root)
        run.steps[step.id].base = progress.base or run.steps[step.id].base
    return run


def clear_away(records: Records, run: Run, steps: list[Step]) -> None:
    """Remove the worktrees of stories that have landed, unless something in them did not."""
    for step in steps:
        tree = Path(run.steps[step.id].tree)
        if run.steps[step.id].status != "passed" or not (run.steps[step.id].tree and tree.is_dir()):
            continue
        if unlanded := _unlanded_files(run, tree):
            text = f"{tree} is kept, since these did not land: {some(unlanded, 5)}"
            records.tell(run.id, "remark", text, step.id)
        else:
            worktrees.remove(Path(run.root), tree, _branch(tree))


def _unlanded_files(run: Run, tree: Path) -> list[str]:
    ours = {*run.produced, *bookkeeping(run)}
    hidden = [path for path in ignored(tree) if not matches(path, OUTPUT)]
    paths = [*snapshot(tree).dirty, *hidden]
    return [path for path in paths if not any(each.startswith(path) for each in ours)]
