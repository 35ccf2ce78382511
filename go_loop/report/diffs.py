"""What commits changed, from one git process for each thousand of them."""

import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from go_loop.engine.masking import Secrets
from go_loop.engine.text import shortened
from go_loop.git import repository as git

MOST_LINES_OF_A_FILE = 500
_LONGEST_LINE = 400
_LONGEST_MASKED = 10_000  # Far enough to hold all of a secret that starts in what is shown.
_BATCH = 1000  # Their ids must fit in one command line.
_LOG = (
    # Git takes a larger file for binary, and so never computes its diff.
    *("-c", "core.bigFileThreshold=1m", "-c", "diff.suppressBlankEmpty=false"),
    *("log", "--no-walk", "--ignore-missing", "--format=commit %H %s", "--patch", "--unified=3"),
    *("--find-renames", "--no-prefix", "--no-ext-diff", "--no-textconv", "--submodule=short"),
)
LineKind = Literal["added", "removed", "same", "hunk"]
_KINDS: dict[str, LineKind] = {"+": "added", "-": "removed", " ": "same"}


class Line(NamedTuple):
    kind: LineKind
    number: int  # In the new file, or 0.
    text: str


@dataclass
class FileDiff:
    path: str
    added: int = 0
    removed: int = 0
    note: str = ""  # Why it may have no lines.
    lines: list[Line] = field(default_factory=list)
    lines_left_out: int = 0


@dataclass
class CommitDiff:
    sha: str
    subject: str
    files: list[FileDiff] = field(default_factory=list)


@lru_cache(maxsize=4)  # The live page asks again and again, and a commit never changes.
def read_diffs(
    tree: Path, shas: tuple[str, ...], most_lines: int, secrets: Secrets
) -> dict[str, CommitDiff]:
    """Those of the commits that git still has, each with up to `most_lines` of its diff."""
    found: dict[str, CommitDiff] = {}
    for start in range(0, len(shas), _BATCH):
        with tempfile.NamedTemporaryFile() as log, suppress(git.GitFailed):
            batch = shas[start : start + _BATCH]
            git.run(tree, *_LOG, f"--output={log.name}", "--end-of-options", *batch, "--")
            found |= _parse((row.decode(errors="replace") for row in log), most_lines, secrets)
    return found


def _parse(rows: Iterable[str], most_lines: int, secrets: Secrets) -> dict[str, CommitDiff]:
    commits: dict[str, CommitDiff] = {}
    commit, file, room, number, in_hunk = CommitDiff("", ""), FileDiff(""), 0, 0, False
    for row in (each.rstrip("\r\n") for each in rows):
        line = None
        if in_hunk and (kind := _KINDS.get(row[:1])):
            line = Line(kind, 0 if kind == "removed" else number, row)
            number += kind != "removed"
            file.added += kind == "added"
            file.removed += kind == "removed"
        elif hunk := re.match(r"@@ \S+ \+(\d+)", row):
            line, number, in_hunk = Line("hunk", 0, row), int(hunk[1]), True
        elif row.startswith("commit "):
            sha, _, subject = row.removeprefix("commit ").partition(" ")
            commit = commits[sha] = CommitDiff(sha, subject)
            room, in_hunk = most_lines, False
        elif row.startswith("diff --git "):
            twice = row.removeprefix("diff --git ")
            file, in_hunk = FileDiff(twice[: len(twice) // 2]), False
            commit.files.append(file)
        else:
            _read_header(file, row)
        if line and room and len(file.lines) < MOST_LINES_OF_A_FILE:
            text = line.text[0] + secrets.mask(line.text[1:_LONGEST_MASKED])
            file.lines.append(line._replace(text=shortened(text, _LONGEST_LINE)))
            room -= 1
        elif line:
            file.lines_left_out += 1
    return commits


def _read_header(file: FileDiff, row: str) -> None:
    if row.startswith("rename from "):
        file.note = f"was {row.removeprefix('rename from ')}"
    elif row.startswith("rename to "):
        file.path = row.removeprefix("rename to ")
    elif row.startswith(("new file ", "deleted file ")):
        file.note = row.split()[0]
    elif row.startswith("Binary files "):
        file.note = "binary, or over 1 MB"
