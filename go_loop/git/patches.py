"""The patches of commits, one file at a time, from one git process for each thousand commits."""

import codecs
import io
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby, islice, takewhile
from pathlib import Path
from typing import NamedTuple

from unidiff.patch import Hunk, PatchSet

from go_loop.git import calls as git

LONGEST_ROW = 10_000  # Far enough to hold all of a secret that starts in what a report shows.
MOST_ROWS_HELD = 50_000  # The lines of a longer patch are only counted.
_BATCH = 1000  # Their ids must fit in one command line.
_LOG = (
    # Git takes a larger file for binary, and so never computes its diff.
    *("-c", "core.bigFileThreshold=1m", "-c", "diff.suppressBlankEmpty=false"),
    *("log", "--no-walk", "--ignore-missing", "--format=commit %H %s", "--patch", "--unified=3"),
    *("--find-renames", "--no-prefix", "--no-ext-diff", "--no-textconv", "--submodule=short"),
)
_COMMIT = "commit "
_FILE = "diff --git "
# unidiff cannot tell where a name with a space ends, so it is given the hunks under a plain one.
_PLAIN_HEADER = ("--- file\n", "+++ file\n")


class CommitTitle(NamedTuple):
    sha: str
    subject: str


@dataclass
class FilePatch:
    path: str
    hunks: list[Hunk]
    renamed_from: str = ""
    is_new: bool = False
    is_deleted: bool = False
    is_binary: bool = False


def read_patches(tree: Path, shas: tuple[str, ...]) -> Iterator[CommitTitle | FilePatch]:
    """Each of the commits that git still has, followed by its files."""
    for start in range(0, len(shas), _BATCH):
        batch = shas[start : start + _BATCH]
        with tempfile.NamedTemporaryFile() as log:
            try:
                git.run(tree, *_LOG, f"--output={log.name}", "--end-of-options", *batch, "--")
            except git.GitFailed:
                continue
            for section in _sections(log):
                first = next(section)
                if first.startswith(_COMMIT):
                    sha, _, subject = first.removeprefix(_COMMIT).rstrip("\n").partition(" ")
                    yield CommitTitle(sha, subject)
                else:
                    yield _file_patch(first, section)


def _sections(log: Iterable[bytes]) -> Iterator[Iterator[str]]:
    """No row of a hunk can be taken for a section's first, since each starts with its sign."""
    number = 0

    def section_of(row: str) -> int:
        nonlocal number
        if row.startswith((_COMMIT, _FILE)):
            number += 1
        return number

    rows = (row.decode(errors="replace")[:LONGEST_ROW] for row in log)
    for _, section in groupby(rows, section_of):
        yield section


def _file_patch(first: str, rows: Iterator[str]) -> FilePatch:
    name_twice = first.removeprefix(_FILE).rstrip("\n")
    patch = FilePatch(_unquoted(name_twice[: len(name_twice) // 2]), [])
    for row in rows:
        if row.startswith("+++ "):
            patch.hunks = _hunks(rows)
        elif row.startswith("rename from "):
            patch.renamed_from = _unquoted(row.removeprefix("rename from ").rstrip("\n"))
        elif row.startswith("rename to "):
            patch.path = _unquoted(row.removeprefix("rename to ").rstrip("\n"))
        patch.is_new |= row.startswith("new file ")
        patch.is_deleted |= row.startswith("deleted file ")
        patch.is_binary |= row.startswith("Binary files ")
    return patch


def hunks_in(patch: str) -> list[Hunk]:
    """Those of one file's patch."""
    _, _, rest = patch.partition("\n+++ ")
    rows = io.StringIO(rest.partition("\n")[2], newline="\n")
    return _hunks(takewhile(lambda row: not row.startswith(_FILE), rows)) if rest else []


def _hunks(rows: Iterator[str]) -> list[Hunk]:
    held = list(islice(rows, MOST_ROWS_HELD))
    is_too_long = len(held) == MOST_ROWS_HELD
    [file] = PatchSet(chain(_PLAIN_HEADER, held, rows), metadata_only=is_too_long)
    return list(file)


def _unquoted(name: str) -> str:
    """A name with a control character stays as git quotes it, so that it can be shown."""
    if not name.startswith('"'):
        return name
    escaped = name[1:-1].encode("ascii", "backslashreplace")
    plain = codecs.decode(escaped, "unicode_escape", "replace")
    return plain if plain.isprintable() else name
