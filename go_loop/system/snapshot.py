"""What a working tree holds right now.

Every re-feed takes a snapshot, so this starts git itself: GitPython costs more to import than
the whole hook takes to run.
"""

import os
import subprocess
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.store.place import END_NOTICE_FILE, PLAIN_STORE, STATE_FILE, locate

MOST_FILES_OUTSIDE_GIT = 20_000
LARGEST_FILE_READ = 20_000_000
CACHES = {
    ".git",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    "node_modules",
    ".venv",
}
_HOSTS_AND_OURS = (
    f"{PLAIN_STORE}/",
    STATE_FILE,
    END_NOTICE_FILE,
    ".go-loop/agents/",
    ".claude/worktrees/",
    ".claude/settings.local.json",
)


@dataclass
class Snapshot:
    head: str = ""
    dirty: dict[str, str] = field(default_factory=dict)  # uncommitted paths, with their digests
    untracked: set[str] = field(default_factory=set)


def _git(tree: Path, *words: str) -> list[str]:
    argv = ["git", "--no-optional-locks", *words]
    result = subprocess.run(argv, cwd=tree, capture_output=True, stdin=subprocess.DEVNULL)
    if result.returncode:
        raise Refusal(f"git {words[0]} failed in {tree}: {os.fsdecode(result.stderr).strip()}")
    return os.fsdecode(result.stdout).split("\0")[:-1]


def digest(path: Path) -> str:
    try:
        if path.is_symlink():
            return f"link {os.readlink(path)}"
        status = path.stat()
        if not path.is_file() or status.st_size > LARGEST_FILE_READ:
            return f"{status.st_size} at {status.st_mtime_ns}"
        return f"{status.st_size} {zlib.crc32(path.read_bytes()):08x}"
    except OSError:
        return "absent"


def _is_noise(path: str, untracked: bool) -> bool:
    return path.startswith(_HOSTS_AND_OURS) or (
        untracked and not CACHES.isdisjoint(path.split("/"))
    )


def snapshot(tree: Path) -> Snapshot:
    found = Snapshot()
    if not locate(tree).git_dir:
        return found
    status = ("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
    for entry in _git(tree, *status, "--untracked-files=all"):
        if entry.startswith("# branch.oid ") and not entry.endswith("(initial)"):
            found.head = entry.split()[-1]
        elif fields := {"1": 8, "u": 10, "?": 1}.get(entry[0]):
            path = entry.split(" ", fields)[-1]
            if not _is_noise(path, untracked=entry[0] == "?"):
                found.dirty[path] = digest(tree / path)
                found.untracked.update([path] if entry[0] == "?" else [])
    return found


def _walk(tree: Path) -> Iterator[str]:
    for folder, inner, names in os.walk(tree):
        inner[:] = sorted(name for name in inner if name not in CACHES)
        paths = (os.path.relpath(os.path.join(folder, name), tree) for name in sorted(names))
        yield from (path for path in paths if not _is_noise(path, untracked=True))


def fingerprint(tree: Path, now: Snapshot, leave_out: Collection[str]) -> str:
    """Changes when the files do, whatever was committed. Empty if they are too many to watch."""
    if locate(tree).git_dir:
        rows = [row for row in _git(tree, "ls-files", "-sz") if row.split("\t")[1] not in leave_out]
        rows += [
            f"{path} {content}" for path, content in now.dirty.items() if path not in leave_out
        ]
    else:
        paths = all_files(tree)
        if len(paths) == MOST_FILES_OUTSIDE_GIT:
            return ""
        rows = [f"{path} {digest(tree / path)}" for path in paths]
    return f"{zlib.crc32(os.fsencode(' '.join(rows))):08x}"


def matches(path: str, globs: Iterable[str]) -> bool:
    """Whether a glob names the path, or a folder that holds it, at any depth."""
    patterns = (glob.removeprefix("./").replace("**/", "*").strip("/") for glob in globs)
    return any(fnmatchcase(f"/{path}/", f"*/{pattern}/*") for pattern in patterns)


def all_files(tree: Path) -> list[str]:
    if not locate(tree).git_dir:
        return list(islice(_walk(tree), MOST_FILES_OUTSIDE_GIT))
    listed = _git(tree, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return [path for path in listed if not _is_noise(path, untracked=True)]


def protected_files(tree: Path, globs: list[str]) -> dict[str, str]:
    if not globs:
        return {}
    paths = all_files(tree)
    for entry in ignored(tree):
        # What tests write under a protected folder is theirs to write: a glob must single it out.
        is_named = matches(entry, globs) and not matches(f"{Path(entry).parent}/\0", globs)
        if is_named or any(glob.removeprefix("./").startswith(entry) for glob in globs):
            is_folder = entry.endswith("/")
            paths += [entry + inner for inner in _walk(tree / entry)] if is_folder else [entry]
    return {path: digest(tree / path) for path in paths if matches(path, globs)}


def ignored(tree: Path) -> list[str]:
    """What git ignores, with a whole folder as one entry that ends in a slash."""
    if not locate(tree).git_dir:
        return []
    listed = _git(
        tree, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    return [path for path in listed if not _is_noise(path, untracked=True)]
