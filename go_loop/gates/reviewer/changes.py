"""The work under review: its diff, and which places exist in it."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import IO

from go_loop.engine.paths import bookkeeping
from go_loop.engine.text import joined, some
from go_loop.gates.gate import Claim
from go_loop.git import repository as git
from go_loop.git.snapshot import fingerprint, uses_git

MOST_DIFF_BYTES = 100_000
_PLAIN_DIFF = (
    *("diff", "--no-ext-diff", "--no-textconv", "--no-color"),
    *("--no-renames", "--src-prefix=a/", "--dst-prefix=b/", "--submodule=short"),
)


class Changes:
    """A story's commits. For a task or a goal, which need none, the files as they are now."""

    def __init__(self, claim: Claim) -> None:
        self.claim, self.tree = claim, claim.bench.tree
        self.revisions: list[str] = []
        self.files = sorted({path for commit in claim.commits for path in commit.files})
        if claim.commits:
            self.revisions = list(git.span_of(self.tree, claim.commits))
        elif not claim.run.plan.has_stories and uses_git(self.tree):
            self.revisions = [git.base_or_empty_tree(self.tree, claim.progress.start.base)]

    def digest(self) -> str:
        """A hash of the work, by which unchanged work is not reviewed twice."""
        if not self.claim.commits:
            return fingerprint(self.tree, self.claim.bench.now(), self._not_work())
        rows = git.paths(self.tree, "ls-tree", "-r", self.revisions[-1])
        own = set(self.files)
        listing = " ".join(row for row in rows if row.partition("\t")[2] in own)
        return sha256(os.fsencode(listing)).hexdigest()[:16]

    def _not_work(self) -> set[str]:
        return {*bookkeeping(self.claim.run), *self.claim.bench.produced()}

    def diff(self) -> str:
        """The smallest files come first, so that one lock file cannot crowd out the rest."""
        if not self.revisions:
            return "There is no diff. Read the files themselves."
        patches, left_out, room = list[str](), list[str](), MOST_DIFF_BYTES
        for path in self._by_size():
            patch = self._patch(path, room) if len(patches) < 100 and len(left_out) < 5 else None
            if patch is None:
                left_out.append(path)
            else:
                patches.append(patch)
                room -= len(patch)
        if not self.claim.commits:
            left_out += sorted(self.claim.bench.now().untracked - self._not_work())
        unseen = f"These files changed too. Read them yourself: {some(left_out, 100)}"
        return joined("\n", *patches, unseen if left_out else "") or "No file changed."

    def _by_size(self) -> list[str]:
        with self._output_of("--numstat", "-z", *self.revisions, "--") as file:
            rows = [row.split("\t", 2) for row in os.fsdecode(file.read()).split("\0")[:-1]]
        sizes = {path: sum(int(n) for n in counts if n.isdigit()) for *counts, path in rows}
        return sorted(sizes.keys() & (self.files or sizes), key=lambda path: (sizes[path], path))

    def _patch(self, path: str, room: int) -> str | None:
        with self._output_of("--unified=5", *self.revisions, "--", path) as file:
            patch = file.read(room + 1)
        return patch.decode(errors="replace") if len(patch) <= room else None

    @contextmanager
    def _output_of(self, *words: str) -> Iterator[IO[bytes]]:
        with tempfile.NamedTemporaryFile() as file:
            git.run(
                self.tree, *_PLAIN_DIFF, f"--output={file.name}", *words, stop=self.claim.bench.stop
            )
            yield file

    def has_place(self, citation: str) -> bool:
        """Whether "path:line" is in the work, or in a file of the diff as it was before."""
        found = re.match(r"`?(.{1,1000}?):L?([1-9]\d{0,8})\b", citation.strip())
        if not found or "\0" in found[1]:
            return False
        path, line = os.path.relpath(self.tree / found[1], self.tree), int(found[2])
        if path.startswith("../") or path in bookkeeping(self.claim.run):
            return False
        if not self.claim.commits:
            return line <= _lines_on_disk(self.tree / path)
        revisions = self.revisions if path in self.files else self.revisions[-1:]
        return any(line <= self._lines_in(revision, path) for revision in revisions)

    def _lines_in(self, revision: str, path: str) -> int:
        counts = git.ask(self.tree, "grep", "--no-color", "-cz", "", revision, "--", path) or ""
        name, _, count = counts.partition("\0")
        return int(count) if name == f"{revision}:{path}" else 0


def _lines_on_disk(path: Path) -> int:
    if not os.path.isfile(path):
        return 0
    with open(path, "rb") as file:
        return sum(1 for _ in file)
