"""Listing the files of a working tree, inside a git repository or outside one."""

from pathlib import Path

from go_loop.git.snapshot import digest, is_noise, uses_git, walk
from go_loop.system.globs import matches

OUTPUT = (
    *(".coverage*", "coverage", "coverage.*", "htmlcov", "junit*.xml", "test-results"),
    *("*.log", "*.out", "*.lcov", "*.tsbuildinfo", "*.egg-info", ".*cache", ".hypothesis"),
    *("target", "build", "dist", ".next", ".tox"),
)
_SUBMODULE_MODE = "160000 "


def all_files(tree: Path) -> list[str]:
    """Committed or not, but without those that git ignores."""
    return _listed(tree, "--cached", "--others") if uses_git(tree) else walk(tree)


def ignored(tree: Path) -> list[str]:
    """What git ignores, with a whole folder as one entry that ends in a slash."""
    return _listed(tree, "--others", "--ignored", "--directory") if uses_git(tree) else []


def untracked_entries(tree: Path) -> list[str]:
    """What git does not track, ignored or not, with a whole folder as one entry."""
    from go_loop.git import calls as git

    return git.paths(tree, "ls-files", "--others", "--directory")


def submodule_folders(tree: Path) -> list[Path]:
    """Also those that `.gitmodules` does not name."""
    from go_loop.git import calls as git

    folders = []
    for row in git.paths(tree, "ls-files", "--stage"):
        fields, _, path = row.partition("\t")
        if fields.startswith(_SUBMODULE_MODE):
            folders.append(tree / path)
    return folders


def _listed(tree: Path, *options: str) -> list[str]:
    from go_loop.git import calls as git

    paths = git.paths(tree, "ls-files", "--exclude-standard", *options)
    return [path for path in paths if not is_noise(path, untracked=True)]


def protected_files(tree: Path, globs: list[str]) -> dict[str, str]:
    """The digest of each file that --protect covers."""
    if not globs:
        return {}
    paths = all_files(tree)
    for entry in ignored(tree):
        # Tests may write ignored files in a protected folder, so those count only if named.
        any_sibling = f"{Path(entry).parent}/\0".removeprefix("./")
        is_named = matches(entry, globs) and not matches(any_sibling, globs)
        if is_named or any(glob.removeprefix("./").startswith(entry) for glob in globs):
            is_folder = entry.endswith("/")
            paths += [entry + inner for inner in walk(tree / entry)] if is_folder else [entry]
    return {path: digest(tree / path) for path in paths if matches(path, globs)}
