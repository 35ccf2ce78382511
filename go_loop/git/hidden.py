"""The files that git ignores or assumes unchanged, and that therefore never reach a clone."""

import os
from pathlib import Path

from go_loop.engine.errors import Interrupted
from go_loop.git.listing import OUTPUT, ignored
from go_loop.git.snapshot import digest, is_noise, walk
from go_loop.system.globs import matches
from go_loop.system.stopping import Stop, was_signalled

MOST_IN_A_FOLDER = 500  # A larger ignored folder is data or dependencies, and counts as one.
_MANIFESTS = (
    *("package.json", "pyproject.toml", "Cargo.toml", "go.mod"),
    *("pom.xml", "build.gradle", "build.gradle.kts"),
)


def hidden_files(tree: Path, stop: Stop = was_signalled) -> dict[str, str]:
    """The hidden files, each with its digest. That is empty if only its existence is watched."""
    from go_loop.git.overlooked import overlooked_changes

    found = {}
    for entry in [*ignored(tree), *overlooked_changes(tree)]:
        if stop():
            raise Interrupted
        if not entry.endswith("/"):
            found[entry] = digest(tree / entry)
        elif not _is_output(tree, entry):
            found |= dict.fromkeys(_contents(tree, entry), "")
    return found


def _contents(tree: Path, folder: str) -> list[str]:
    names = walk(tree / folder, MOST_IN_A_FOLDER)
    if len(names) == MOST_IN_A_FOLDER:
        return [folder]
    paths = [folder + name for name in names]
    return [path for path in paths if not is_noise(path, untracked=True)]


def _is_output(tree: Path, folder: str) -> bool:
    """A folder called `build` is output beside a manifest. Deeper down it may be a package."""
    path = tree / folder
    if (path / "pyvenv.cfg").exists():
        return True
    if not matches(path.name, OUTPUT):
        return False
    return path.parent == tree or any(os.path.exists(path.parent / name) for name in _MANIFESTS)
