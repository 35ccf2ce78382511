"""What differs between two commits, or between a commit and the files on disk."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from go_loop.git import repository as git
from go_loop.system.stopping import Stop

_BATCH = 200  # Their names must fit in one command line.
_PLAIN_DIFF = (
    # Git takes a larger file for binary, and so never computes its diff.
    *("-c", "core.bigFileThreshold=2m", "-c", "diff.suppressBlankEmpty=false"),
    *("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames"),
    *("--src-prefix=a/", "--dst-prefix=b/", "--submodule=short"),
)


class Blob(NamedTuple):
    id: str
    size: int


class LineCounts(NamedTuple):
    added: int
    removed: int


def line_counts(tree: Path, revisions: Sequence[str], stop: Stop) -> dict[str, LineCounts]:
    """For each changed file. Those of a binary file are zero."""
    with _diff(tree, stop, "--numstat", "-z", *revisions, "--") as output:
        rows = os.fsdecode(output.read()).split("\0")[:-1]
    counts = {}
    for row in rows:
        added, removed, path = row.split("\t", 2)
        counts[path] = LineCounts(int(added.strip("-") or 0), int(removed.strip("-") or 0))
    return counts


def patch_of(
    tree: Path, revisions: Sequence[str], path: str, most_bytes: int, stop: Stop
) -> str | None:
    """None if it is larger than that."""
    with _diff(tree, stop, "--unified=5", *revisions, "--", path) as output:
        patch = output.read(most_bytes + 1)
    return patch.decode(errors="replace") if len(patch) <= most_bytes else None


@contextmanager
def _diff(tree: Path, stop: Stop, *words: str) -> Iterator[IO[bytes]]:
    with tempfile.NamedTemporaryFile() as file:
        git.run(tree, *_PLAIN_DIFF, f"--output={file.name}", *words, stop=stop)
        yield file


def blobs_at(tree: Path, revision: str, paths: list[str]) -> dict[str, Blob]:
    """Those of the files that the commit has. A submodule's id is that of its commit."""
    blobs = {}
    for start in range(0, len(paths), _BATCH):
        batch = paths[start : start + _BATCH]
        for row in git.paths(tree, "ls-tree", "-r", "-l", revision, "--", *batch):
            fields, _, path = row.partition("\t")
            _, _, name, size = fields.split()
            blobs[path] = Blob(name, int(size.strip("-") or 0))
    return blobs


def text_of(tree: Path, blob: Blob) -> str:
    return git.ask(tree, "cat-file", "blob", blob.id) or ""


def marked_as_generated(tree: Path, paths: list[str]) -> set[str]:
    """Those that `.gitattributes` calls `linguist-generated`."""
    marked = set()
    for start in range(0, len(paths), _BATCH):
        batch = paths[start : start + _BATCH]
        words = git.paths(tree, "check-attr", "linguist-generated", "--", *batch)
        for path, value in zip(words[::3], words[2::3], strict=True):
            if value in ("set", "true"):
                marked.add(path)
    return marked


def lines_at(tree: Path, revision: str, path: str) -> int:
    counts = git.ask(tree, "grep", "--no-color", "-cz", "", revision, "--", path) or ""
    name, _, count = counts.partition("\0")
    return int(count) if name == f"{revision}:{path}" else 0


def commits_after(tree: Path, base: str) -> set[str]:
    return set(git.read(tree, "rev-list", f"{base}..HEAD").split())
