"""Giving a scratch copy what git does not: dependencies, submodules and generated files.

Small things are copied, since tests and builds write to them. The rest is linked, and the sandbox
keeps what lies behind a link from being changed.
"""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from go_loop.checkouts.python_env import is_venv, layer_over_venv
from go_loop.checkouts.relocation import Relocation
from go_loop.engine.errors import Interrupted
from go_loop.git.listing import submodule_folders, untracked_entries
from go_loop.git.snapshot import CACHES, is_noise
from go_loop.system.stopping import Stop


class Size(NamedTuple):
    files: int
    bytes: int

    def fits_in(self, room: "Size") -> bool:
        return self.files <= room.files and self.bytes <= room.bytes


MOST_COPIED = Size(files=5_000, bytes=200_000_000)  # For one scratch copy, in all.
_NOT_NEEDED = {*CACHES, ".tox", ".nox", ".claude", ".go-loop"} - {"node_modules", ".venv"}
_NODE_CACHES = (".cache", ".vite", ".tmp")  # How their names begin.


class Untracked:
    def __init__(self, tree: Path, root: Path, relocation: Relocation, stop: Stop) -> None:
        self._tree = tree
        self._root = root
        self._relocation = relocation
        self._stop = stop
        self._room = MOST_COPIED

    def bring_all(self) -> None:
        sizes = {}
        for name in self._names():
            self._heed_cancel()
            original = self._tree / name
            copy = self._root / name
            if os.path.lexists(copy) or self._is_behind_link(copy):
                continue
            copy.parent.mkdir(parents=True, exist_ok=True)
            if is_venv(original):
                layer_over_venv(original, copy, self._relocation)
            elif original.name == "node_modules" and original.is_dir():
                self._link_packages(original, copy)
            else:
                sizes[name] = _size_of(original)
        for name in sorted(sizes, key=sizes.__getitem__):  # The smallest get the room.
            self._heed_cancel()
            self._copy_or_share(name, sizes[name])

    def bring(self, name: str) -> None:
        """Make one path as it is in the person's tree."""
        self.remove(name)
        original = self._tree / name
        copy = self._root / name
        if not os.path.lexists(original):
            return
        copy.parent.mkdir(parents=True, exist_ok=True)
        self._copy_or_share(name, _size_of(original))

    def remove(self, name: str) -> None:
        """Remove a path from the scratch copy alone, even if it lies in a folder that is linked."""
        copy = self._root / name
        for parent in reversed(Path(name).parents):
            folder = self._root / parent
            if folder.is_symlink():
                original = folder.resolve()
                folder.unlink()
                self._link_contents(original, folder)
        if copy.is_dir() and not copy.is_symlink():
            shutil.rmtree(copy)
        else:
            copy.unlink(missing_ok=True)

    def _names(self) -> list[str]:
        """Each untracked file or folder, and the contents of each submodule."""
        names = untracked_entries(self._tree)
        for submodule in submodule_folders(self._tree):
            names += [str(path.relative_to(self._tree)) for path in submodule.glob("*")]
        return [
            name
            for name in names
            if Path(name).name not in _NOT_NEEDED and not is_noise(name, untracked=False)
        ]

    def _heed_cancel(self) -> None:
        if self._stop():
            raise Interrupted

    def _is_behind_link(self, copy: Path) -> bool:
        return not copy.parent.resolve().is_relative_to(self._root)

    def _copy_or_share(self, name: str, size: Size) -> None:
        if size.fits_in(self._room):
            self._room = Size(self._room.files - size.files, self._room.bytes - size.bytes)
            self._copy(self._tree / name, self._root / name)
        else:
            self._share(self._tree / name, self._root / name)

    def _copy(self, original: Path, copy: Path) -> None:
        if original.is_symlink() or not os.access(original, os.R_OK):
            self._link(original, copy)
        elif original.is_dir():
            copy.mkdir()
            for entry in original.iterdir():
                self._copy(entry, copy / entry.name)
        elif original.is_file():
            shutil.copy2(original, copy)

    def _share(self, original: Path, copy: Path) -> None:
        """Link what is too large to copy. A folder stays a folder, so that tests can add to it."""
        if (original / "CACHEDIR.TAG").exists():  # Its tool, such as cargo, makes it anew.
            return
        is_folder = original.is_dir() and not original.is_symlink()
        if is_folder and len(os.listdir(original)) <= MOST_COPIED.files:
            self._link_contents(original, copy)
        else:
            self._link(original, copy)

    def _link(self, original: Path, copy: Path) -> None:
        copy.symlink_to(self._relocation.of_link(original) if original.is_symlink() else original)

    def _link_contents(self, original: Path, copy: Path) -> None:
        copy.mkdir()
        for entry in original.glob("*"):
            self._link(entry, copy / entry.name)

    def _link_packages(self, original: Path, copy: Path) -> None:
        """Link each package by itself, so that those of a workspace can lead to the copy."""
        copy.mkdir()
        for entry in original.iterdir():
            holds_links = entry.name == ".bin" or entry.name.startswith("@")
            if holds_links and not entry.is_symlink():
                self._link_contents(entry, copy / entry.name)
            elif not entry.name.startswith(_NODE_CACHES):
                self._link(entry, copy / entry.name)


def _size_of(path: Path) -> Size:
    """The counting ends as soon as it is too large to copy."""
    size = Size(0, 0)
    for file_bytes in _file_sizes(path):
        size = Size(size.files + 1, size.bytes + file_bytes)
        if not size.fits_in(MOST_COPIED):
            break
    return size


def _file_sizes(path: Path) -> Iterator[int]:
    yield path.lstat().st_size
    if path.is_symlink():
        return
    for folder, folders, files in os.walk(path):
        for name in (*folders, *files):
            yield os.lstat(os.path.join(folder, name)).st_size
