"""Giving a scratch tree what git does not: dependencies, submodules and generated files.

They are copied, never linked, so that no test or build step can change the person's own.
"""

import os
import shutil
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

from go_loop.system import git
from go_loop.system.snapshot import CACHES, is_noise

MOST_BYTES = 200_000_000  # for one file or folder, other than node_modules
_NOT_NEEDED = {*CACHES, ".tox", ".nox", ".claude", ".go-loop"} - {"node_modules", ".venv"}


def copy_untracked(
    tree: Path, root: Path, relocate: Callable[[str], str], run: Callable[..., None]
) -> None:
    copies: dict[Path, list[str]] = {}
    for name in _entries(tree):
        original, copy = tree / name, root / name
        if os.path.lexists(copy) or not copy.parent.resolve().is_relative_to(root):
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        if (original / "pyvenv.cfg").is_file():
            _layer_over_venv(original, copy, relocate)
        elif original.name == "node_modules" and original.is_dir():
            run("cp", "-a", f"{original}/.", str(copy))  # The folder itself may be a link.
        elif os.access(original, os.R_OK) and _is_small(original):
            copies.setdefault(copy.parent, []).append(str(original))
    for folder, originals in copies.items():
        for start in range(0, len(originals), 200):
            run("cp", "-a", *originals[start : start + 200], str(folder))
    _redirect_links(root, relocate)


def _entries(tree: Path) -> list[str]:
    """Each untracked file or folder, and the contents of each submodule."""
    names = git.paths(tree, "ls-files", "--others", "--directory")
    for row in git.paths(tree, "ls-files", "--stage"):
        if row.startswith("160000 "):
            submodule = tree / row.partition("\t")[2]
            names += [str(path.relative_to(tree)) for path in submodule.glob("*")]
    return [
        name
        for name in names
        if Path(name).name not in _NOT_NEEDED and not is_noise(name, untracked=False)
    ]


def _is_small(path: Path) -> bool:
    files = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    sizes = (file.lstat().st_size for file in (files if path.is_dir() else [path]))
    return all(total <= MOST_BYTES for total in accumulate(sizes))


def _layer_over_venv(venv: Path, layer: Path, relocate: Callable[[str], str]) -> None:
    """Make an empty environment that imports the packages of `venv`, which can be gigabytes.

    It gets its own scripts and editable installs, which name the scratch tree.
    """
    for packages in venv.glob("lib/*/site-packages"):
        own = layer / packages.relative_to(venv)
        own.mkdir(parents=True)
        (own / "!first.pth").write_bytes(os.fsencode(packages))
    patterns = (
        "pyvenv.cfg",
        "bin/*",
        "lib/*/site-packages/*.pth",
        "lib/*/site-packages/_*edit*.py",
    )
    for file in (file for pattern in patterns for file in venv.glob(pattern) if file.is_file()):
        copy = layer / file.relative_to(venv)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy, follow_symlinks=False)
        if not copy.is_symlink() and b"\0" not in (content := copy.read_bytes()):
            copy.write_bytes(os.fsencode(relocate(os.fsdecode(content))))


def _redirect_links(root: Path, relocate: Callable[[str], str]) -> None:
    """A workspace package may be linked by its full path, which leads to the person's tree."""
    for folder, inner, files in os.walk(root):
        for link in filter(os.path.islink, (os.path.join(folder, n) for n in (*inner, *files))):
            target = os.readlink(link)
            if os.path.isabs(target) and relocate(target) != target:
                os.unlink(link)
                os.symlink(relocate(target), link)
