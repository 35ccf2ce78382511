"""Noting which files are the person's own, at a start and at a resume."""

from pathlib import Path

from go_loop.engine.run import PrivateFiles, Run
from go_loop.git import repository as git
from go_loop.git.private_files import changed_since, exposures, ignored_files, untracked_files
from go_loop.runs.handle import RunHandle
from go_loop.runs.lookup import runs_in_this_tree


def private_at_start(handle: RunHandle) -> PrivateFiles:
    run = handle.run
    home = Path(run.home)
    ignored = ignored_files(run, home)
    untracked = untracked_files(run, home) - run.uncommitted.half_done.keys()
    since = ""
    last = next(runs_in_this_tree(handle.records), None)
    if last:
        for exposure in last.private.exposed:
            if _would_be_pushed(run, exposure.commit):
                untracked.update(exposure.files)
                since = exposure.parent
    return PrivateFiles(sorted(ignored), sorted(untracked), since)


def _would_be_pushed(run: Run, commit: str) -> bool:
    """Whether an earlier run's commit goes with this run's branch."""
    if not run.branch or not run.branch.merges_into:
        return False
    root = Path(run.root)
    is_merged = git.is_ancestor(root, commit, run.branch.merges_into)
    return git.is_ancestor(root, commit, "HEAD") and not is_merged


def private_at_resume(run: Run) -> PrivateFiles:
    """Adds what the person made while the run was stopped, and drops what they committed."""
    home = Path(run.home)
    ignored = set(run.private.ignored)
    untracked = set(run.private.untracked)
    stopped_at = run.ending.left_at if run.ending.tidied else run.updated_at
    ignored |= changed_since(home, ignored_files(run, home) - ignored, stopped_at)
    found = exposures(run)
    if run.ending.tidied:
        committed = {path for exposure in found for path in exposure.files}
        committed -= {path for exposure in run.private.exposed for path in exposure.files}
        ignored -= committed
        untracked -= committed
    # After a crash in the middle of a step, a new file is most likely the agent's.
    if run.ending.tidied or run.settings.jobs > 1 or not run.having("active"):
        new = untracked_files(run, home) - run.ending.left_dirty.keys()
        untracked |= new - run.uncommitted.produced.keys()
    return PrivateFiles(sorted(ignored), sorted(untracked), run.private.since, run.private.exposed)
