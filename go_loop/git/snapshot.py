"""What a working tree holds right now."""

import os
import zlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from stat import S_ISCHR, S_ISDIR, S_ISLNK, S_ISREG

from go_loop.git.quick import quick_git
from go_loop.store.place import END_NOTICE_FILE, PLAIN_STORE, STATE_FILE, locate
from go_loop.system.stopping import Stop, was_signalled

MOST_FILES_OUTSIDE_GIT = 20_000
LARGEST_FILE_READ = 20_000_000
_STATUS = (
    *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
    *("--untracked-files=all", "--ignore-submodules=none"),
)
CACHES = {
    ".git",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    "node_modules",
    ".venv",
    ".DS_Store",
}
_HOSTS_AND_OURS = (
    f"{PLAIN_STORE}/",
    STATE_FILE,
    END_NOTICE_FILE,
    ".go-loop/agents/",
    ".claude/worktrees/",
    ".claude/settings.local.json",
)


@dataclass(repr=False)
class Snapshot:
    """The commit, and what differs from it."""

    head: str = ""
    dirty: dict[str, str] = field(default_factory=dict)  # uncommitted paths, with their digests
    untracked: set[str] = field(default_factory=set)


def uses_git(tree: Path) -> bool:
    programs = (os.path.join(folder, "git") for folder in os.get_exec_path())
    return bool(locate(tree).git_dir) and any(map(os.path.exists, programs))


def digest(path: Path | str) -> str:
    try:
        status = os.lstat(path)
        if S_ISLNK(status.st_mode):
            return f"link {os.readlink(path)}"
        if S_ISDIR(status.st_mode) and _is_repository(Path(path)):
            commit = quick_git(Path(path), "rev-list", "-n1", "--ignore-missing", "HEAD", "--")
            return f"commit {commit}"
        if not S_ISREG(status.st_mode) or status.st_size > LARGEST_FILE_READ:
            return f"{status.st_size} at {status.st_mtime_ns}"
        with open(path, "rb", buffering=0) as file:
            return f"{status.st_size} {zlib.crc32(file.read()):08x}"
    except OSError:
        return "absent"


def _is_repository(path: Path) -> bool:
    return not path.is_symlink() and os.path.exists(path / ".git") and uses_git(path)


def is_noise(path: str, untracked: bool) -> bool:
    return path.startswith(_HOSTS_AND_OURS) or (
        untracked and not CACHES.isdisjoint(path.split("/"))
    )


def _is_placeholder(path: str) -> bool:
    """Claude Code's sandbox puts empty, read-only files where commands may not create any."""
    with suppress(OSError):
        status = os.lstat(path)
        return S_ISCHR(status.st_mode) or not (status.st_size or status.st_mode & 0o222)
    return False


def snapshot(tree: Path, stop: Stop = was_signalled) -> Snapshot:
    """Files in a submodule or a nested repository are listed like any others."""
    found = Snapshot()
    for entry in quick_git(tree, *_STATUS, stop=stop) if uses_git(tree) else ():
        if entry.startswith("# branch.oid ") and not entry.endswith("(initial)"):
            found.head = entry.split()[-1]
        elif fields := {"1": 8, "u": 10, "?": 1}.get(entry[0]):
            *words, path = entry.split(" ", fields)
            _add(found, tree, path, words, stop)
    return found


def is_uncommitted(tree: Path, path: str, stop: Stop) -> bool:
    """Asks git about one file, which in a large tree is much quicker than a snapshot."""
    rows = quick_git(tree, *_STATUS, "--", f":(literal){path}", stop=stop)
    return any(not row.startswith("#") for row in rows)


def _add(found: Snapshot, tree: Path, path: str, words: list[str], stop: Stop) -> None:
    is_untracked = words[0] == "?"
    file = f"{tree}/{path}"  # With many files, building a Path would be most of the work.
    if is_noise(path, is_untracked) or (is_untracked and _is_placeholder(file)):
        return
    is_submodule = not is_untracked and words[2][0] == "S"
    if (is_submodule or path.endswith("/")) and _is_repository(tree / path):
        inner, prefix = snapshot(tree / path, stop), path.rstrip("/") + "/"
        found.dirty |= {prefix + name: content for name, content in inner.dirty.items()}
        found.untracked |= {prefix + name for name in inner.untracked}
        if is_submodule and words[1][0] == "." and words[2][1] != "C":
            return  # It is still at the commit that the repository has for it.
    found.dirty[path] = digest(file.rstrip("/"))
    if is_untracked:
        found.untracked.add(path)


def walk(tree: Path, most: int = MOST_FILES_OUTSIDE_GIT) -> list[str]:
    """The files of a folder that git knows nothing about, up to a limit."""
    found: list[str] = []
    for folder, inner, names in os.walk(tree):
        inner[:] = sorted(name for name in inner if name not in CACHES)
        paths = (os.path.relpath(os.path.join(folder, name), tree) for name in sorted(names))
        found += [path for path in paths if not is_noise(path, untracked=True)]
        if len(found) >= most:
            break
    return found[:most]


def fingerprint(tree: Path, now: Snapshot, leave_out: Collection[str]) -> str:
    """Changes when the files do, whatever was committed. Empty if they are too many to watch."""
    if uses_git(tree):
        rows = [
            row for row in quick_git(tree, "ls-files", "-sz") if row.split("\t")[1] not in leave_out
        ]
        rows += [
            f"{path} {content}" for path, content in now.dirty.items() if path not in leave_out
        ]
    else:
        paths = walk(tree)
        if len(paths) == MOST_FILES_OUTSIDE_GIT:
            return ""
        rows = [f"{path} {digest(tree / path)}" for path in paths]
    return f"{zlib.crc32(os.fsencode(' '.join(rows))):08x}"
