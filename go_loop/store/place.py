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


def real_path(path: Path | str) -> Path:
    """The one name of a file or folder: absolute, through links, and in the disk's own case."""
    return spelled_as_on_disk(Path(os.path.realpath(path)))


def spelled_as_on_disk(path: Path) -> Path:
    """`path` is absolute. The part of it that does not exist stays as it is."""
    spelled = path.anchor
    for name in path.parts[1:]:
        spelled = os.path.join(spelled, _name_on_disk(spelled, name))
    return Path(spelled)


def _name_on_disk(folder: str, name: str) -> str:
    # Every hook comes here, so a folder is listed only where case does not seem to count.
    if name == name.swapcase() or not os.path.lexists(os.path.join(folder, name.swapcase())):
        return name
    with suppress(OSError):
        names = os.listdir(folder)
        if name not in names and os.path.lexists(os.path.join(folder, name)):
            return next((each for each in names if _folded(each) == _folded(name)), name)
    return name


def _folded(name: str) -> str:
    from unicodedata import normalize

    return normalize("NFD", name).casefold()


def locate(start: Path) -> Place:
    """The git working tree around `start`; outside git, the folder of a live loop or `start`."""
    start = real_path(start)
    for folder in (start, *start.parents):
        if git_dir := _git_dir(folder):
            pointer = git_dir / "commondir"
            common = git_dir / pointer.read_text().strip() if pointer.is_file() else git_dir
            return Place(folder, git_dir, real_path(common))
        if (folder / STATE_FILE).is_file() or (folder / END_NOTICE_FILE).is_file():
            return Place(folder)
    return Place(start)


def _git_dir(folder: Path) -> Path | None:
    entry = folder / ".git"
    if entry.is_file():
        entry = folder / entry.read_text().removeprefix("gitdir:").strip()
    return entry if (entry / "HEAD").is_file() else None
