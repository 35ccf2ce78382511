"""What would go with a worktree, although `git status` does not show it."""

import os
from collections.abc import Iterator
from pathlib import Path

from go_loop.git import repository as git
from go_loop.git.listing import ignored
from go_loop.git.overlooked import overlooked_changes
from go_loop.git.snapshot import CACHES
from go_loop.store.place import locate
from go_loop.system.globs import matches

# Names that only tools use. `build`, `dist` and `*.log` are not among them: people use those too.
_OF_TOOLS = (
    *(".coverage", ".coverage.*", "coverage.xml", "htmlcov", "junit*.xml", "*.lcov", "*.pyc"),
    *("*.tsbuildinfo", "*.egg-info", ".*cache", ".hypothesis", ".next", ".tox"),
)
_SIGNS_OF_A_TOOL = ("CACHEDIR.TAG", "pyvenv.cfg")


def ignored_entries(tree: Path) -> list[str]:
    """What git ignores and may be someone's work, in submodules too. A folder ends in a slash."""
    entries = [entry for entry in ignored(tree) if not _belongs_to_a_tool(tree, entry)]
    for path in _submodules(tree):
        entries += [f"{path}/{entry}" for entry in ignored_entries(tree / path)]
    return entries


def _belongs_to_a_tool(tree: Path, entry: str) -> bool:
    has_sign = any(os.path.exists(tree / entry / name) for name in _SIGNS_OF_A_TOOL)
    return has_sign or matches(entry, _OF_TOOLS)


def changed_since(tree: Path, entry: str, moment: float) -> dict[str, os.stat_result]:
    """The entry's files that were written after that moment, by their path in the tree."""
    found = {}
    for file in _files_of(tree / entry):
        try:
            status = os.lstat(file)
        except FileNotFoundError:  # A server that is still running may have removed it.
            continue
        if status.st_ctime > moment:
            found[os.path.relpath(file, tree)] = status
    return found


def _files_of(path: Path) -> Iterator[str]:
    if path.is_symlink() or not path.is_dir():
        yield str(path)
        return
    for folder, inner, names in os.walk(path):
        inner[:] = [name for name in inner if name == ".git" or name not in CACHES]
        yield from (os.path.join(folder, name) for name in names)


def out_of_sight(tree: Path) -> list[str]:
    """The other places that hold work of which the worktree's branch knows nothing."""
    nested = [f"{path.relative_to(tree)}/" for path in tree.glob(".claude/worktrees/*")]
    with_commits = [path for path in _submodules(tree) if _has_other_commits(tree / path)]
    return [*overlooked_changes(tree), *nested, *with_commits]


def _submodules(tree: Path) -> list[str]:
    return [path for path in git.submodules(tree).values() if (tree / path / ".git").exists()]


def _has_other_commits(submodule: Path) -> bool:
    """A submodule's branches and stash are stored with the worktree, and would go with it."""
    own = ("--branches", "--glob=refs/stash*", "--not", "--remotes", "HEAD")
    return bool(git.ask(submodule, "rev-list", "-n1", *own, "--"))


def is_locked(tree: Path) -> bool:
    git_dir = locate(tree).git_dir
    return git_dir is not None and (git_dir / "locked").exists()
