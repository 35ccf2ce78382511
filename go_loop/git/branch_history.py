"""What a branch holds, whichever branch is checked out."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from go_loop.git import calls as git

_BATCH = 1000  # Their ids must fit in one command line.
_FORMAT = "--format=%x00%x00%H%n%P%n%at%n%ct%n%s"


class LoggedCommit(NamedTuple):
    sha: str
    parents: list[str]
    authored_at: int
    committed_at: int
    subject: str
    files: frozenset[str]  # Empty for a merge.

    @property
    def identity(self) -> tuple[int, str]:
        """What a commit keeps through a rebase or an amend."""
        return self.authored_at, self.subject


def commit_at(tree: Path, ref: str) -> str:
    """Empty if there is no such ref."""
    return git.ask(tree, "rev-parse", "--verify", "-q", f"{ref}^{{commit}}") or ""


def default_branch_of(tree: Path, remote: str) -> str:
    prefix = f"refs/remotes/{remote}/"
    return (git.ask(tree, "symbolic-ref", f"{prefix}HEAD") or "").removeprefix(prefix)


def commits_between(
    tree: Path, bases: Sequence[str], tips: Sequence[str], most: int
) -> list[LoggedCommit]:
    """The newest commits that a tip reaches and no base does. Each comes before its parents."""
    options = ("--topo-order", f"--max-count={most}", "--name-only", "--no-renames")
    return _log(tree, *options, "--ignore-submodules=none", *tips, "--not", *bases)


def look_up(tree: Path, shas: Sequence[str]) -> dict[str, LoggedCommit]:
    """Those of the commits that git still has, without their files."""
    found = {}
    for start in range(0, len(shas), _BATCH):
        for commit in _log(tree, "--no-walk", *shas[start : start + _BATCH]):
            found[commit.sha] = commit
    return found


def not_reached(tree: Path, shas: Sequence[str], tip: str) -> set[str]:
    """Those of the commits that are not in the tip's history, or that git no longer has."""
    missing = set(shas) - look_up(tree, shas).keys()
    for start in range(0, len(shas), _BATCH):
        batch = shas[start : start + _BATCH]
        outside = git.read(tree, "rev-list", "--ignore-missing", *batch, "--not", tip, "--")
        missing |= set(outside.split()) & set(batch)
    return missing


def _log(tree: Path, *words: str) -> list[LoggedCommit]:
    log = git.read(tree, "log", "-z", "--ignore-missing", _FORMAT, *words, "--")
    commits = []
    for entry in filter(None, log.split("\0\0")):
        header, _, names = entry.strip("\0").partition("\0")
        sha, parents, authored_at, committed_at, subject = header.split("\n", 4)
        files = frozenset(filter(None, names.removeprefix("\n").split("\0")))
        times = (int(authored_at or 0), int(committed_at or 0))
        commits.append(LoggedCommit(sha, parents.split(), *times, subject, files))
    return commits
