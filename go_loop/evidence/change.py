"""What a story changed. Whoever needs a story's diff gets it from here."""

import os
import re
from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from go_loop.engine.evidence import Commit
from go_loop.git import repository as git
from go_loop.git import story_diff
from go_loop.git.patches import hunks_in
from go_loop.git.snapshot import fingerprint, snapshot, uses_git
from go_loop.system.stopping import Stop, never
from go_loop.testing.languages.edits import Edit
from go_loop.testing.languages.grammars import is_code
from go_loop.testing.runners.base import Role
from go_loop.testing.runners.roles import role_of

LARGEST_FILE_READ = 1_000_000
MOST_BYTES_READ = 5_000_000
MOST_FILES_READ = 500
_GENERATED_NAME = re.compile(
    r"[.-]lock(?:b|\.json|\.ya?ml)?$|(?:^|/)(?:go\.sum|npm-shrinkwrap\.json)$"
    r"|\.min\.(?:js|css)$|\.(?:js|css)\.map$"
)
_GENERATED_HEADER = re.compile(r"(?im)^\W+(?:@generated\b|.*generated\b.*do not (?:edit|modify))")


class Line(NamedTuple):
    number: int
    text: str


@dataclass(frozen=True)
class ChangedFile:
    path: str
    role: Role
    is_new: bool
    is_deleted: bool
    is_generated: bool  # A lock file is too.
    counts: story_diff.LineCounts
    edit: Edit | None  # Only for code of a bounded size.


@dataclass(frozen=True)
class StoryChange:
    """The work between two commits. A task needs no commit, so its `head` is the files on disk."""

    tree: Path
    base: str  # Empty if there is nothing to compare with.
    head: str
    paths: Collection[str] | None  # The story's own. None if all that differs is its work.
    not_work: Collection[str] = ()
    reported: Container[str] = ()  # The files in which a runner has reported tests.
    stop: Stop = never

    @classmethod
    def of_commits(
        cls,
        tree: Path,
        commits: Sequence[Commit],
        not_work: Collection[str],
        reported: Container[str],
        stop: Stop,
    ) -> "StoryChange":
        base, head = git.span_of(tree, commits) if commits else ("", "")
        # Another story's commits may lie in between.
        paths = {path for commit in commits for path in commit.files}
        return cls(tree, base, head, paths, not_work, reported, stop)

    @classmethod
    def on_disk(cls, tree: Path, base: str, not_work: Collection[str], stop: Stop) -> "StoryChange":
        base = git.base_or_empty_tree(tree, base) if uses_git(tree) else ""
        return cls(tree, base, "", None, not_work, (), stop)

    @cached_property
    def files(self) -> list[ChangedFile]:
        """The smallest changes come first."""
        paths = [path for path in self._counts if path not in self.others]
        if not paths:
            return []
        paths.sort(key=lambda path: (sum(self._counts[path]), path))
        before = story_diff.blobs_at(self.tree, self.base, paths)
        after = story_diff.blobs_at(self.tree, self.head, paths) if self.head else {}
        marked = story_diff.marked_as_generated(self.tree, paths)
        edits = self._read_code(paths, before, after) if self.head else {}
        files = []
        for path in paths:
            text = edits[path].after or edits[path].before if path in edits else None
            has_header = _GENERATED_HEADER.search((text or "")[:500])
            exists = path in after if self.head else os.path.lexists(self.tree / path)
            file = ChangedFile(
                path,
                role_of(path, self.reported, text),
                is_new=path not in before,
                is_deleted=not exists,
                is_generated=bool(path in marked or _GENERATED_NAME.search(path) or has_header),
                counts=self._counts[path],
                edit=edits.get(path),
            )
            files.append(file)
        return files

    @cached_property
    def others(self) -> set[str]:
        """The files that differ too, but are not this story's work."""
        own = self._counts if self.paths is None else self.paths
        return {path for path in self._counts if path not in own or path in self.not_work}

    def untracked(self) -> list[str]:
        """The new files that no diff shows, where the work is on disk."""
        if self.head or self.paths is not None:
            return []
        return sorted(snapshot(self.tree, self.stop).untracked.difference(self.not_work))

    def patch(self, file: ChangedFile, most_bytes: int = LARGEST_FILE_READ) -> str | None:
        """None if it is larger than that."""
        return story_diff.patch_of(self.tree, self._revisions, file.path, most_bytes, self.stop)

    def changed_lines(self, file: ChangedFile) -> tuple[list[Line], list[Line]]:
        """Those that were added, and those that were removed."""
        added = []
        removed = []
        for hunk in hunks_in(self.patch(file) or ""):
            for line in hunk:
                if line.is_added:
                    added.append(Line(line.target_line_no or 0, line.value.rstrip()))
                elif line.is_removed:
                    removed.append(Line(line.source_line_no or 0, line.value.rstrip()))
        return added, removed

    def digest(self) -> str:
        """The same for the same work, even in other commits."""
        if not self.head:
            return fingerprint(self.tree, snapshot(self.tree, self.stop), self.not_work)
        blobs = story_diff.blobs_at(self.tree, self.head, [file.path for file in self.files])
        return sha256(os.fsencode(str(sorted(blobs.items())))).hexdigest()[:16]

    def has_line(self, path: str, number: int) -> bool:
        """Whether the work has that line, or one of its changed files had it before."""
        if not self.head:
            return number <= _lines_on_disk(self.tree / path)
        is_changed = any(file.path == path for file in self.files)
        revisions = self._revisions if is_changed else [self.head]
        return any(number <= story_diff.lines_at(self.tree, each, path) for each in revisions)

    @property
    def _revisions(self) -> list[str]:
        return [revision for revision in (self.base, self.head) if revision]

    @cached_property
    def _counts(self) -> dict[str, story_diff.LineCounts]:
        if not self.base:
            return {}
        return story_diff.line_counts(self.tree, self._revisions, self.stop)

    def _read_code(
        self,
        paths: list[str],
        before: dict[str, story_diff.Blob],
        after: dict[str, story_diff.Blob],
    ) -> dict[str, Edit]:
        edits: dict[str, Edit] = {}
        room = MOST_BYTES_READ
        for path in paths:
            blobs = [before.get(path), after.get(path)]
            size = max((blob.size for blob in blobs if blob), default=0)
            fits = size <= min(room, LARGEST_FILE_READ) and len(edits) < MOST_FILES_READ
            if fits and (is_code(path) or path.endswith(".sh")):
                room -= size
                texts = [story_diff.text_of(self.tree, blob) if blob else "" for blob in blobs]
                edits[path] = Edit(*texts)
        return edits


def _lines_on_disk(path: Path) -> int:
    if not os.path.isfile(path):
        return 0
    with open(path, "rb") as file:
        return sum(1 for _ in file)
