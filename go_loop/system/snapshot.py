"""What a working tree holds right now.

Every re-feed takes a snapshot, so this starts git itself: GitPython costs more to import than
the whole hook takes to run.
"""

import os
import signal
import subprocess
import zlib
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.store.place import END_NOTICE_FILE, PLAIN_STORE, STATE_FILE, locate

MOST_FILES_OUTSIDE_GIT = 20_000
LARGEST_FILE_READ = 20_000_000
STATUS_SECONDS = 300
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
    """`git status` may run the person's filters, so it has a deadline and a process group."""
    with subprocess.Popen(
        ["git", "--no-optional-locks", *words],
        cwd=tree,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as child:
        try:
            output, errors = child.communicate(timeout=STATUS_SECONDS)
        except subprocess.TimeoutExpired as error:
            os.killpg(child.pid, signal.SIGKILL)
            raise Refusal(f"git {words[0]} hangs in {tree}. Check git's filters.") from error
    if child.returncode:
        raise Refusal(f"git {words[0]} failed in {tree}: {os.fsdecode(errors).strip()}")
    return os.fsdecode(output).split("\0")[:-1]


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


def is_noise(path: str, untracked: bool) -> bool:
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
            if not is_noise(path, untracked=entry[0] == "?"):
                found.dirty[path] = digest(tree / path)
                if entry[0] == "?":
                    found.untracked.add(path)
    return found


def walk(tree: Path) -> list[str]:
    """The files of a folder that git knows nothing about, up to a limit."""
    found: list[str] = []
    for folder, inner, names in os.walk(tree):
        inner[:] = sorted(name for name in inner if name not in CACHES)
        paths = (os.path.relpath(os.path.join(folder, name), tree) for name in sorted(names))
        found += [path for path in paths if not is_noise(path, untracked=True)]
        if len(found) >= MOST_FILES_OUTSIDE_GIT:
            break
    return found[:MOST_FILES_OUTSIDE_GIT]


def fingerprint(tree: Path, now: Snapshot, leave_out: Collection[str]) -> str:
    """Changes when the files do, whatever was committed. Empty if they are too many to watch."""
    if locate(tree).git_dir:
        rows = [row for row in _git(tree, "ls-files", "-sz") if row.split("\t")[1] not in leave_out]
        rows += [
            f"{path} {content}" for path, content in now.dirty.items() if path not in leave_out
        ]
    else:
        paths = walk(tree)
        if len(paths) == MOST_FILES_OUTSIDE_GIT:
            return ""
        rows = [f"{path} {digest(tree / path)}" for path in paths]
    return f"{zlib.crc32(os.fsencode(' '.join(rows))):08x}"
