"""A throwaway clone, which checks files out as the person's repository does."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Callable, Collection
from pathlib import Path

from go_loop.git.command_line import command_line
from go_loop.store.place import locate

# These come last, and so override the person's.
_OWN_SETTINGS = f"""
[core]
bare = false
hooksPath = {os.devnull}
fsmonitor =
[submodule]
recurse = false
[maintenance]
auto = false
"""
# Anything else in a git folder belongs to a tool, such as the key of a filter that decrypts.
_GITS_OWN = re.compile(
    r"[A-Z_]+|objects|refs|reftable|packed-refs|logs|hooks|info|branches|description|shallow"
    r"|worktrees|modules|rr-cache|sequencer|commondir|gitdir|lfs|go-loop|.*\.lock"
    r"|(?:config|index|sharedindex|rebase-|gc\.|fsmonitor).*"
)

_AUTHOR = ("-c", "user.name=go-loop", "-c", "user.email=go-loop@localhost")


class Clone:
    """Git runs the repository's filters, so the caller says how its commands are run.

    `run_in_root` takes a line for the shell, and raises if it fails.
    """

    def __init__(self, root: Path, run_in_root: Callable[[str], None]) -> None:
        self._root = root
        self._run_in_root = run_in_root

    def create_from(self, tree: Path) -> None:
        self._root.mkdir(parents=True)
        self._git(["clone", "-q", "--shared", "--no-checkout", "--template=", str(tree), "."])
        _adopt_settings(tree, self._root)

    def check_out(self, commit: str) -> None:
        self._git(["checkout", "-qf", "--detach", commit])

    def go_back(self, base: str, kept: Collection[str]) -> None:
        """Make every file as it is in `base`, except for the `kept` ones."""
        commands = [["read-tree", "--reset", "-u", base]]
        if kept:
            commands.append(["restore", "-SW", "--source=HEAD", *self._from_file(kept)])
        self._git(*commands)

    def amend(self, paths: Collection[str]) -> None:
        """Put these files, and what is staged, into the current commit."""
        commands = []
        if paths:
            commands.append(["add", "--force", *self._from_file(paths)])
        options = ["--amend", "--no-edit", "--allow-empty", "--no-gpg-sign"]
        commands.append([*_AUTHOR, "commit", *options])
        self._git(*commands)

    def _from_file(self, paths: Collection[str]) -> list[str]:
        listing = self._root / ".git/paths"
        listing.unlink(missing_ok=True)
        listing.write_bytes(os.fsencode("\0".join(paths)))
        return [f"--pathspec-from-file={listing}", "--pathspec-file-nul"]

    def _git(self, *commands: list[str]) -> None:
        lines = [shlex.join(command_line("--literal-pathspecs", *words)) for words in commands]
        self._run_in_root(" && ".join(lines))


def _adopt_settings(tree: Path, clone: Path) -> None:
    """Give the clone the filters of `tree`, its sparse patterns and what its filters read."""
    place = locate(tree)
    assert place.git_dir and place.common_dir
    ours = clone / ".git"
    # They are included and not copied, since they may hold a password.
    configs = (place.common_dir / "config", place.git_dir / "config.worktree")
    with open(ours / "config", "a", encoding="utf-8", errors="surrogateescape") as config:
        for path in configs:
            config.write(f"[include]\npath = {json.dumps(str(path), ensure_ascii=False)}\n")
        config.write(_OWN_SETTINGS)
    (ours / "info").mkdir(exist_ok=True)
    patterns = (
        place.git_dir / "info/sparse-checkout",
        place.common_dir / "info/attributes",
        place.common_dir / "info/exclude",
    )
    for file in filter(Path.is_file, patterns):
        shutil.copyfile(file, ours / "info" / file.name)
    for entry in place.common_dir.iterdir():
        if not _GITS_OWN.fullmatch(entry.name):
            (ours / entry.name).symlink_to(entry)
    if (place.common_dir / "lfs/objects").is_dir():
        (ours / "lfs").mkdir()
        (ours / "lfs/objects").symlink_to(place.common_dir / "lfs/objects")
