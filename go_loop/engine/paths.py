"""Where a run's files are, in whichever working tree a step is being done."""

import os

from go_loop.engine.plan import Step
from go_loop.engine.run import Run


def tree_of(run: Run, step: Step) -> str:
    return run.steps[step.id].worktree.path or run.tree


def relative(run: Run, path: str) -> str:
    return os.path.relpath(path, run.root)


def moved(run: Run, path: str, tree: str) -> str:
    """The counterpart in `tree` of a path in the run's root. One outside the root has none."""
    inner = relative(run, path)
    return path if inner.startswith("../") else os.path.normpath(os.path.join(tree, inner))


def plan_key(run: Run) -> tuple[str, str]:
    """Equal for all runs of one plan's file, whichever worktree each of them worked in."""
    if not run.plan.path:
        return run.home, run.id
    inner = relative(run, run.plan.path)
    return run.home, run.plan.path if inner.startswith("../") else inner


def log_path(run: Run) -> str:
    return run.plan.log or os.path.join(os.path.dirname(run.plan.path), "progress.txt")


def target_at_home(run: Run) -> str:
    """What the person named: a run in a worktree of its own has a copy of their file."""
    return moved(run, run.plan.path, run.home) if run.plan.path else run.plan.target


def bookkeeping(run: Run) -> set[str]:
    """The PRD and the log, relative to the tree. Changing them is not work."""
    if not run.plan.has_stories:
        return set()
    return {relative(run, run.plan.path), relative(run, log_path(run))}
