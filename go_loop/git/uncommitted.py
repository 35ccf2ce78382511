"""Telling the agent's uncommitted changes from the person's and from what checks produce."""

from pathlib import Path

from go_loop.engine.paths import bookkeeping, log_path, relative
from go_loop.engine.progress import Progress
from go_loop.engine.run import Run
from go_loop.git.listing import OUTPUT
from go_loop.git.snapshot import Snapshot, snapshot
from go_loop.store.files import stamp
from go_loop.system.globs import matches
from go_loop.system.stopping import Stop


def leftovers(run: Run, progress: Progress, state: Snapshot, produced: dict[str, str]) -> list[str]:
    """The agent's uncommitted changes. `produced` has the files that checks have written."""
    exempt = {relative(run, log_path(run))}
    if progress.worktree.path or relative(run, run.plan.path) in progress.start.already_dirty:
        exempt = bookkeeping(run)
    return [
        path
        for path, content in state.dirty.items()
        if path not in exempt
        and content != progress.start.already_dirty.get(path)
        and produced.get(path) not in (content, "")
        and not matches(path, run.settings.ignore_dirty)
    ]


class ProductWatch:
    """Finds out which uncommitted files were written by the commands that run from now on."""

    def __init__(self, run: Run, tree: Path, stop: Stop) -> None:
        self.run, self.tree, self.before = run, tree, snapshot(tree, stop)
        self._stamps = {path: stamp(f"{tree}/{path}") for path in self.before.dirty}

    def produced(self, after: Snapshot) -> dict[str, str]:
        """The files that checks wrote, including those that the run already knew of."""
        found, ours = dict(self.run.uncommitted.produced), bookkeeping(self.run)
        if after is self.before:  # No command has run.
            return found
        for path, content in after.dirty.items():
            if path in ours or self._stamps.get(path) == stamp(f"{self.tree}/{path}"):
                continue
            # Any other file that a check rewrites may be the agent's work, only formatted.
            was = self.before.dirty.get(path)
            if path in after.untracked and (was is None or matches(path, OUTPUT)):
                found[path] = ""
            elif was is None or was == found.get(path):
                found[path] = content
        return found


def left_by_agent(run: Run, progress: Progress) -> dict[str, str]:
    """Of the files that were uncommitted when the run ended, those that were not the person's."""
    theirs = progress.start.already_dirty
    return {path: was for path, was in run.ending.left_dirty.items() if theirs.get(path) != was}
