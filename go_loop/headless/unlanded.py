"""What a worker's worktree holds that is nowhere else. When unsure, a file counts as work."""

import os
from pathlib import Path

from go_loop.engine.paths import bookkeeping
from go_loop.engine.plan import Step
from go_loop.engine.progress import Progress
from go_loop.engine.run import Run
from go_loop.git import repository as git
from go_loop.git.listing import OUTPUT
from go_loop.git.snapshot import snapshot
from go_loop.git.worktree_contents import changed_since, ignored_entries, out_of_sight
from go_loop.system.globs import matches

Written = dict[str, dict[str, os.stat_result]]  # For each git-ignored entry, its changed files.

_BUILD_FILES = (
    *("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "pom.xml", "build.sbt"),
    *("build.gradle", "build.gradle.kts", "CMakeLists.txt", "Makefile"),
)


def ignored_files_written(run: Run, step: Step) -> Written:
    """The git-ignored files that changed since the worktree was prepared."""
    worktree = run.steps[step.id].worktree
    tree = Path(worktree.path)
    written = {}
    for entry in ignored_entries(tree):
        files = changed_since(tree, entry, worktree.prepared_at)
        for name in bookkeeping(run):
            files.pop(name, None)
        if files:
            written[entry] = files
    return written


def unlanded(run: Run, step: Step, written: Written, queue_tree: Path) -> list[str]:
    """`written` is from before the checks ran, so that it lacks what only they wrote."""
    progress = run.steps[step.id]
    tree = Path(progress.worktree.path)
    found = _uncommitted(run, progress)
    for entry, files in written.items():
        if not _is_output(tree, entry, files, queue_tree):
            found.append(entry)
    found += out_of_sight(tree)
    found += _changed_submodules(progress)
    if not git.is_ancestor(Path(run.root), git.head(tree), "HEAD"):
        found.append("its last commit")
    return list(dict.fromkeys(found))


def _uncommitted(run: Run, progress: Progress) -> list[str]:
    tree = Path(progress.worktree.path)
    found = []
    for path, content in snapshot(tree).dirty.items():
        if path in bookkeeping(run) or content == "absent":
            continue
        if progress.lacks_worktree:  # Only the time tells what an unfinished setup wrote.
            is_ours = not changed_since(tree, path, progress.worktree.prepared_at)
        else:
            is_by_setup = progress.start.already_dirty.get(path) == content
            is_ours = is_by_setup or run.uncommitted.produced.get(path) in ("", content)
        if not is_ours:
            found.append(path)
    return found


def _is_output(tree: Path, entry: str, files: dict[str, os.stat_result], queue_tree: Path) -> bool:
    """A name like `build` is not enough: the checks must be seen to make these files too.

    They did if they wrote a file again, or wrote it in the queue's tree, where no agent works.
    """
    if not matches(entry, OUTPUT):
        return False
    latest = max(status.st_ctime for status in files.values())
    by_checks = changed_since(tree, entry, latest) | _written_in_queue(queue_tree, entry)
    # A build skips what is up to date, so its own folder counts as a whole.
    is_beside_a_build = any(((tree / entry).parent / name).exists() for name in _BUILD_FILES)
    if entry.endswith("/") and is_beside_a_build and by_checks:
        return True
    return all(
        not status.st_size or path in by_checks or not os.path.lexists(tree / path)
        for path, status in files.items()
    )


def note_prepared(queue_tree: Path) -> None:
    """From now on, only checks write in the queue's tree."""
    (queue_tree / ".git").touch()


def _written_in_queue(queue_tree: Path, entry: str) -> dict[str, os.stat_result]:
    if not (queue_tree / ".git").exists():
        return {}
    return changed_since(queue_tree, entry, (queue_tree / ".git").stat().st_ctime)


def _changed_submodules(progress: Progress) -> list[str]:
    """The submodules with new commits, which would be lost if the worktree were removed."""
    tree = Path(progress.worktree.path)
    changed = git.changed_files(tree, progress.start.base or "HEAD", "HEAD")
    return [
        path
        for path in changed
        if (tree / path / ".git").exists() and not git.is_pushed(tree / path)
    ]
