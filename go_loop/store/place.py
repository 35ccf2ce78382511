"""Finding the working tree and go-loop's files in it, without starting git."""

import os
import re
from contextlib import suppress
from pathlib import Path

STATE_FILE = ".claude/go-loop.local.md"
END_NOTICE_FILE = ".claude/go-loop.ended.local"
PLAIN_STORE = ".claude/go-loop"


class Place:
    def __init__(self, root: Path, git_dir: Path | None = None, common_dir: Path | None = None):
        self.root, self.git_dir = root, git_dir
        self.common_dir = common_dir  # shared by all worktrees of a repository
        self.state_file, self.end_notice_file = root / STATE_FILE, root / END_NOTICE_FILE

    @property
    def store(self) -> Path:
        if not self.common_dir:
            return self.root / PLAIN_STORE
        before_git_init = self.common_dir.parent / PLAIN_STORE
        usual = self.common_dir / "go-loop"
        began_outside_git = (before_git_init / "runs").is_dir() and not (usual / "runs").is_dir()
        return before_git_init if began_outside_git else usual


def run_folder(store: Path, run_id: str) -> Path:
    return store / "runs" / run_id


def run_id_in(path: Path) -> str:
    """The run's id in a state file.

    Every hook asks, so this searches the bytes without decoding them. Dropping zero bytes makes
    that work for UTF-16 too.
    """
    with suppress(OSError), open(path, "rb") as file:
        if found := re.search(
            rb"(?m)^run_id: *[\"']?([\w-]+)", file.read(65536).replace(b"\0", b"")
        ):
            return found[1].decode()
    return ""


def locate(start: Path) -> Place:
    """The git working tree around `start`; outside git, the folder of a live loop or `start`."""
    start = Path(os.path.realpath(start))
    for folder in (start, *start.parents):
        if git_dir := _git_dir(folder):
            pointer = git_dir / "commondir"
            common = git_dir / pointer.read_text().strip() if pointer.is_file() else git_dir
            return Place(folder, git_dir, common.resolve())
        if (folder / STATE_FILE).is_file() or (folder / END_NOTICE_FILE).is_file():
            return Place(folder)
    return Place(start)


def _git_dir(folder: Path) -> Path | None:
    entry = folder / ".git"
    if entry.is_file():
        entry = folder / entry.read_text().removeprefix("gitdir:").strip()
    return entry if (entry / "HEAD").is_file() else None
