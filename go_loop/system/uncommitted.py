"""Telling the agent's uncommitted changes from the person's and from what checks produce."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from go_loop.engine.paths import bookkeeping, log_path, relative
from go_loop.engine.run import Progress, Run
from go_loop.system.globs import matches
from go_loop.system.listing import ignored
from go_loop.system.snapshot import Snapshot, snapshot

# Known output. Any other file that a check merely rewrites may be the agent's work, formatted.
OUTPUT = (
    *(".coverage*", "coverage", "coverage.*", "htmlcov", "junit*.xml", "test-results"),
    *("*.log", "*.out", "*.lcov", "*.tsbuildinfo", "*.egg-info", ".*cache", ".hypothesis"),
    *("target", "build", "dist", ".next", ".tox"),
)


def leftovers(run: Run, progress: Progress, state: Snapshot) -> list[str]:
    exempt = {relative(run, log_path(run))}
    if progress.tree or relative(run, run.plan.path) in progress.theirs:
        exempt = bookkeeping(run)
    return [
        path
        for path, content in state.dirty.items()
        if path not in exempt
        and content != progress.theirs.get(path)
        and run.produced.get(path) not in (content, "")
        and not matches(path, run.settings.ignore_dirty)
    ]


def _modified(path: Path) -> int:
    with suppress(OSError):
        return os.lstat(path).st_mtime_ns
    return 0


@contextmanager
def noting_products(run: Run, tree: Path, before: Snapshot) -> Iterator[None]:
    """Add to `run.produced` what the commands in this block leave in the tree."""
    times = {path: _modified(tree / path) for path in before.dirty}
    yield
    after = snapshot(tree)
    for path, content in after.dirty.items():
        if path in bookkeeping(run) or times.get(path) == _modified(tree / path):
            continue
        was = before.dirty.get(path)
        if path in after.untracked and (was is None or matches(path, OUTPUT)):
            run.produced[path] = ""
        elif was is None or was == run.produced.get(path):
            run.produced[path] = content


def left_by_agent(run: Run, progress: Progress) -> dict[str, str]:
    """Of the files that were uncommitted when the run ended, those that were not the person's."""
    return {path: was for path, was in run.left_dirty.items() if progress.theirs.get(path) != was}


def ignored_work(tree: Path) -> list[str]:
    """What git ignores, without known output. A whole folder is one entry that ends in a slash."""
    return [path for path in ignored(tree) if not matches(path, OUTPUT)]
