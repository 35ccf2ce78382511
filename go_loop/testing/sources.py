"""Reading the test files of a working tree as they are now, committed or not."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from go_loop.git.listing import all_files
from go_loop.testing.languages.grammars import is_code
from go_loop.testing.runners.roles import has_test_code

MOST_FILES = 200_000
MOST_BYTES = 1_000_000
_NOT_OURS = {"node_modules", "site-packages", "vendor", "venv", "testdata", "__pycache__"}
_BUILT = {"target", "dist", "build"}


def read_sources(root: Path) -> dict[str, str]:
    """The text of every file that holds tests or their helpers."""
    paths = [path for path in _own_source_paths(root) if has_test_code(path)]
    texts = read_files(root, paths)
    return {path: text for path, text in texts.items() if has_test_code(path, text)}


def is_in_use(root: Path, name: str) -> bool:
    """Whether any source file of the project has this word."""
    word = re.compile(rf"\b{re.escape(name)}\b")
    for path in _own_source_paths(root):
        text = read_files(root, [path]).get(path, "")
        if name in text and word.search(text):
            return True
    return False


def read_files(root: Path, paths: Iterable[str]) -> dict[str, str]:
    texts = {}
    for path in sorted(set(paths)):
        file = os.path.join(root, path)
        if is_code(path) and os.path.isfile(file) and os.access(file, os.R_OK):
            with open(file, encoding="utf-8-sig", errors="replace") as stream:
                texts[path] = stream.read(MOST_BYTES)
    return texts


def _own_source_paths(root: Path) -> Iterator[str]:
    for path in _all_paths(root):
        if is_code(path) and _NOT_OURS.isdisjoint(path.split("/")):
            yield path


def _all_paths(root: Path) -> Iterable[str]:
    known_to_git = all_files(root) if (root / ".git").exists() else []
    return known_to_git or islice(_walk(root), MOST_FILES)


def _walk(root: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _NOT_OURS | _BUILT)
        prefix = os.path.join(os.path.relpath(folder, root), "").removeprefix("./")
        yield prefix  # empty folders count towards the bound too
        yield from (prefix + name for name in files)
