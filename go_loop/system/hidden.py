"""The files that git ignores or assumes unchanged, and that therefore never reach a clone."""

import os
from pathlib import Path

from go_loop.system.globs import matches
from go_loop.system.listing import OUTPUT, ignored
from go_loop.system.snapshot import digest, walk

MOST_IN_A_FOLDER = 500  # A larger ignored folder is data or dependencies, and counts as one.
_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "pom.xml", "build.gradle*", "go.mod")


def hidden_files(tree: Path) -> dict[str, str]:
    """The hidden files, each with its digest. That is empty if only its existence is watched."""
    from go_loop.system import git

    found = {}
    for entry in ignored(tree):
        if _is_output(tree, entry):
            continue
        if not entry.endswith("/"):
            found[entry] = digest(tree / entry)
        elif len(names := walk(tree / entry, MOST_IN_A_FOLDER)) < MOST_IN_A_FOLDER:
            found |= dict.fromkeys((entry + name for name in names), "")
    for row in git.paths(tree, "ls-files", "-v"):
        # These are the tags of `assume-unchanged` and `skip-worktree`.
        if (row[0].islower() or row[0] == "S") and os.path.lexists(tree / row[2:]):
            found[row[2:]] = digest(tree / row[2:])
    return found


def _is_output(tree: Path, entry: str) -> bool:
    """A folder called `build` is output beside a manifest. Deeper down it may be a package."""
    folder = (tree / entry).parent
    is_top = folder == tree or any(next(folder.glob(name), None) for name in _MANIFESTS)
    is_output = matches(Path(entry).name, OUTPUT) and is_top and entry.endswith("/")
    return is_output or (tree / entry / "pyvenv.cfg").exists()
