"""What commits changed, cut to what a report shows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from unidiff.patch import Hunk

from go_loop.engine.masking import Secrets
from go_loop.engine.text import shortened
from go_loop.git.patches import CommitTitle, FilePatch, read_patches
from go_loop.testing.runners.roles import role_of

MOST_LINES_OF_A_FILE = 500
_LONGEST_LINE = 400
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
    proves: bool = False  # It has a test that fails on the old code.


@dataclass
class CommitDiff:
    sha: str
    subject: str
    files: list[FileDiff] = field(default_factory=list)


@lru_cache(maxsize=4)  # The live page asks again and again, and a commit never changes.
def read_diffs(
    tree: Path,
    shas: tuple[str, ...],
    most_lines: int,
    secrets: Secrets,
    proving: frozenset[tuple[str, str]] = frozenset(),
) -> dict[str, CommitDiff]:
    """Those of the commits that git still has, each with up to `most_lines` of its diff.

    `proving` has pairs of a commit and a file. Those files come first, and then the other tests.
    """
    found: dict[str, CommitDiff] = {}
    for part in read_patches(tree, shas):
        if isinstance(part, CommitTitle):
            commit = CommitDiff(part.sha, part.subject)
            found[part.sha] = commit
            # Git may give the files that come first last, so each rank is read with its own room.
            rooms = [most_lines] * 3
        else:
            proves = (commit.sha, part.path) in proving
            rank = _rank(part.path, proves)
            file = _file_diff(part, min(rooms[rank], MOST_LINES_OF_A_FILE), secrets)
            file.proves = proves
            commit.files.append(file)
            rooms[rank] -= len(file.lines)
    for commit in found.values():
        commit.files.sort(key=lambda file: _rank(file.path, file.proves))
        _cut(commit.files, most_lines)
    return found


def _rank(path: str, proves: bool) -> int:
    if proves:
        return 0
    return 1 if role_of(path) == "test" else 2


def _cut(files: list[FileDiff], room: int) -> None:
    for file in files:
        file.lines_left_out += len(file.lines[room:])
        del file.lines[room:]
        room -= len(file.lines)


def _file_diff(patch: FilePatch, most_lines: int, secrets: Secrets) -> FileDiff:
    file = FileDiff(patch.path, note=_note(patch))
    line_count = 0
    for hunk in patch.hunks:
        file.added += hunk.added
        file.removed += hunk.removed
        line_count += 1 + hunk.target_length + hunk.removed  # The 1 is its header.
    for line in islice(_lines(patch.hunks), most_lines):
        text = line.text[0] + secrets.mask(line.text[1:])
        file.lines.append(line._replace(text=shortened(text, _LONGEST_LINE)))
    file.lines_left_out = line_count - len(file.lines)
    return file


def _lines(hunks: list[Hunk]) -> Iterator[Line]:
    for hunk in hunks:
        lines = [line for line in hunk if line.line_type in _KINDS]
        if not lines:  # The patch was so long that it was only counted.
            return
        old = f"-{hunk.source_start},{hunk.source_length}"
        new = f"+{hunk.target_start},{hunk.target_length}"
        yield Line("hunk", 0, f"@@ {old} {new} @@ {hunk.section_header}".rstrip())
        for line in lines:
            text = line.line_type + line.value.rstrip("\r\n")
            yield Line(_KINDS[line.line_type], line.target_line_no or 0, text)


def _note(patch: FilePatch) -> str:
    if patch.is_binary:
        return "binary, or over 1 MB"
    if patch.renamed_from:
        return f"was {patch.renamed_from}"
    if patch.is_new:
        return "new"
    if patch.is_deleted:
        return "deleted"
    return ""
