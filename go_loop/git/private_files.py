"""The person's untracked and ignored files, which they never chose to publish."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath

from go_loop.engine.errors import Refusal
from go_loop.engine.paths import bookkeeping, relative
from go_loop.engine.run import Exposure, Run
from go_loop.git.quick import quick_git
from go_loop.git.snapshot import CACHES, is_noise, uses_git, walk

MOST_IN_A_FOLDER = 500  # A larger ignored folder is noted as a whole.
MOST_FROM_FOLDERS = 5_000  # Every hook reads the record that holds the names.
_LOCAL_SETTINGS = ".claude/settings.local.json"  # No work, but it can hold secrets.
_OTHERS = ("ls-files", "-z", "--others", "--exclude-standard")


def ignored_at_start(run: Run, path: str) -> bool:
    """Whether this path, relative to the tree, was there and ignored at the start or a resume."""
    return _is_among(path, run.private.ignored)


def _is_among(path: str, entries: Collection[str]) -> bool:
    if path in entries:
        return True
    return any(f"{folder}/" in entries for folder in PurePosixPath(path).parents)


def ignored_files(run: Run, tree: Path) -> set[str]:
    """A small folder is listed by file, so that what the agent adds to it is told apart."""
    if not uses_git(tree):
        return set()
    found = set[str]()
    for entry in quick_git(tree, *_OTHERS, "--ignored", "--directory"):
        is_folder = entry.endswith("/") and Path(entry).name not in CACHES
        if is_folder and len(found) < MOST_FROM_FOLDERS:
            names = walk(tree / entry, MOST_IN_A_FOLDER)
            if len(names) < MOST_IN_A_FOLDER:
                found.update(entry + name for name in names)
                continue
        found.add(entry)
    return found - _plan_files(run)


def untracked_files(run: Run, tree: Path) -> set[str]:
    if not uses_git(tree):
        return set()
    paths = set[str]()
    for path in quick_git(tree, *_OTHERS):
        if path == _LOCAL_SETTINGS or not is_noise(path, untracked=True):
            paths.add(path)
    return paths - _plan_files(run)


def _plan_files(run: Run) -> set[str]:
    paths = (path for path in (run.plan.path, run.plan.spec) if path)
    return bookkeeping(run) | {relative(run, path) for path in paths}


def changed_since(tree: Path, paths: Collection[str], moment: float) -> set[str]:
    found = set[str]()
    for path in paths:
        with suppress(OSError):
            if os.lstat(tree / path).st_ctime > moment:
                found.add(path)
    return found


def exposures(run: Run) -> list[Exposure]:
    """The person's files in the run's commits, even if a later commit deleted them again."""
    entries = {*run.private.ignored, *run.private.untracked}
    if not entries:
        return []
    seen = [commit for commit in (run.private.since or run.base, *run.older_commits) if commit]
    tips = {run.tree: ["HEAD"]}
    if run.branch and run.branch.name:  # The agent may have left the branch that gets pushed.
        tips[run.tree].append(f"refs/heads/{run.branch.name}")
    for progress in run.steps.values():
        if progress.worktree.path and not progress.lacks_worktree:
            tips[progress.worktree.path] = ["HEAD"]
    found = []
    for tree, names in tips.items():
        if not os.path.isdir(tree) or not uses_git(Path(tree)):
            continue
        with suppress(Refusal):  # A worktree may be removed meanwhile.
            commits = _new_commits(Path(tree), names, seen)
            seen += [commit for commit, _, _ in commits]
            if exposure := _exposure_in(tree, commits, entries):
                found.append(exposure)
    return found


def _new_commits(tree: Path, tips: list[str], seen: list[str]) -> list[tuple[str, str, list[str]]]:
    """Each commit with its first parent and its files, ancestors first."""
    rows = quick_git(
        tree,
        *("-c", "log.showRoot=true", "log", "--no-show-signature", "--no-relative", "-z", "-c"),
        *("--topo-order", "--reverse", "--name-only", "--no-renames", "--format=/%H %P"),
        *("--ignore-missing", *tips, "--not", *seen, "--"),
    )
    commits: list[tuple[str, str, list[str]]] = []
    for row in rows:
        if row.startswith("/"):  # No path in a commit starts so.
            commit, _, parents = row[1:].partition(" ")
            commits.append((commit, parents.partition(" ")[0], []))
        else:
            commits[-1][2].append(row.removeprefix("\n"))
    return commits


def _exposure_in(
    tree: str, commits: list[tuple[str, str, list[str]]], entries: set[str]
) -> Exposure | None:
    found = None
    for commit, parent, files in commits:
        if private := {path for path in files if _is_among(path, entries)}:
            found = found or Exposure(tree, commit, parent)
            found.files = sorted({*found.files, *private})
    return found
