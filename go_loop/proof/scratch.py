"""A throwaway checkout in which tests can run on any commit.

It is a clone, not a linked worktree, so it shares no hooks, refs or index with the person's
repository. It is in the temporary folder because runners search the folders above them.
"""

import os
import re
import shlex
import subprocess
import tempfile
import time
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.proof.untracked import copy_untracked
from go_loop.store.place import locate
from go_loop.system import git
from go_loop.system.processes import start_time
from go_loop.system.shell import Shell
from go_loop.system.stopping import POLL_SECONDS, Stop

# After this many seconds we stop waiting, and the removal goes on in the background.
REMOVAL_SECONDS = 60


class Scratch:
    def __init__(self, tree: Path, root: Path, shell: Shell) -> None:
        self.tree, self.root, self._shell = tree, root, shell
        # An install may name any of the repository's working trees. The innermost must win.
        listing = git.read(tree, "worktree", "list", "--porcelain")
        trees = {str(tree), *re.findall(r"(?m)^worktree (.+)", listing)}
        self._trees = sorted(trees, key=len, reverse=True)

    def relocate(self, text: str) -> str:
        """Rewrite paths that point into the person's tree, so that they point into this one."""
        trees = "|".join(map(re.escape, self._trees))
        return re.sub(rf"(?<![\w.])(?:{trees})(?![\w.-])", lambda _: str(self.root), text)

    def run(self, *words: str) -> None:
        check = self._shell.run(shlex.join(words), self.root)
        if not check.passed:
            raise Refusal(f"{words[0]} {check.outcome}: {check.output[-300:]}")

    def check_out(self, commit: str) -> None:
        self.run("git", "checkout", "-qf", "--detach", commit)

    def take_back(self, base: str, kept: Collection[str], texts: Mapping[str, str]) -> None:
        """Go back to `base`, except for the `kept` files and those that get one of the `texts`."""
        self.run("git", "read-tree", "--reset", "-u", base)
        if kept:
            listing = self.root / ".git/paths"
            listing.write_bytes(os.fsencode("\0".join(kept)))
            source = ("--source=HEAD", f"--pathspec-from-file={listing}", "--pathspec-file-nul")
            self.run("git", "--literal-pathspecs", "restore", "-SW", *source)
        for path, text in texts.items():
            self._write(path, text)
        # A check for uncommitted changes must not fail on the old code alone.
        author = ("-c", "user.name=go-loop", "-c", "user.email=go-loop@localhost")
        self.run("git", *author, "commit", "--amend", "--no-edit", "--allow-empty", "--no-gpg-sign")

    def _write(self, path: str, text: str) -> None:
        file = self.root / path
        if not file.parent.resolve().is_relative_to(self.root):
            raise Refusal(f"{path} is behind a link")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        file.write_text(text, "utf-8", "surrogateescape")
        self.run("git", "--literal-pathspecs", "add", "--force", "--", path)

    def confine(self, command: str, folder: Path) -> str:
        """The command, set to use this tree's code and to leave the person's files alone."""
        path = os.environ.get("PATH", os.defpath).split(os.pathsep)
        programs = [str(self.root / above / "node_modules/.bin") for above in (folder, Path())]
        settings = {
            "PATH": os.pathsep.join(dict.fromkeys([*map(self.relocate, path), *path, *programs])),
            "GO_LOOP_TREES": "\n".join([str(self.root), *self._trees]),  # see sitecustomize.py
            "PYTHONDONTWRITEBYTECODE": "1",
            "UV_NO_SYNC": "1",
            # A build folder shared with other trees could keep the old code's build.
            "CARGO_TARGET_DIR": str(self.root / "target"),
        }
        if active := os.environ.get("VIRTUAL_ENV"):
            settings["VIRTUAL_ENV"] = self.relocate(active)
        words = [f"{name}={shlex.quote(value)}" for name, value in settings.items()]
        # Turn off Go's test cache, so that a second run really runs.
        words.append('GOFLAGS="$GOFLAGS -count=1"')
        if "poetry run" in command and not active:  # Poetry finds its environment by the folder.
            original = shlex.quote(str(self.tree / folder))
            found = f"$(cd {original} && poetry env info --path)"
            words.append(f'VIRTUAL_ENV="{found}"')
        return f"export {' '.join(words)}; {self.relocate(command)}"


@contextmanager
def scratch_tree(tree: Path, head: str, shell: Shell) -> Iterator[Scratch]:
    """A checkout of `head`, with the dependencies and generated files that `tree` has."""
    remove_stale_scratch_trees(tree)
    folder = Path(tempfile.mkdtemp(prefix=f"{_prefix(tree)}{os.getpid()}-")).resolve()
    with _removed_afterwards(folder, shell.stop):
        scratch = Scratch(tree, folder / tree.name, shell)
        scratch.root.mkdir()
        no_hooks = ("--template=", "--config", f"core.hooksPath={os.devnull}")
        scratch.run("git", "clone", "-q", "--shared", "--no-checkout", *no_hooks, str(tree), ".")
        scratch.check_out(head)
        copy_untracked(tree, scratch.root, scratch.relocate, scratch.run)
        yield scratch


def remove_stale_scratch_trees(tree: Path) -> None:
    """Remove this repository's scratch trees whose process has died, as in a power cut."""
    prefix = _prefix(tree)
    for folder in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        owner = folder.name.removeprefix(prefix).partition("-")[0]
        is_ours = os.access(folder, os.W_OK) and not folder.is_symlink()
        if is_ours and owner.isdecimal() and start_time(int(owner)) is None:
            _start_remover(folder, subprocess.DEVNULL)


def _prefix(tree: Path) -> str:
    return f"go-loop-proof-{zlib.crc32(os.fsencode(locate(tree).store)):08x}-"


@contextmanager
def _removed_afterwards(folder: Path, stop: Stop) -> Iterator[None]:
    """Remove the folder after this block, even if go-loop is killed.

    A separate process does it when its pipe closes, and a cancel does not wait for that.
    """
    remover = _start_remover(folder, subprocess.PIPE)
    try:
        yield
    finally:
        assert remover.stdin
        remover.stdin.close()
        deadline = time.monotonic() + REMOVAL_SECONDS
        while remover.poll() is None and time.monotonic() < deadline and not stop():
            with suppress(subprocess.TimeoutExpired):
                remover.wait(POLL_SECONDS)


def _start_remover(folder: Path, stdin: int) -> "subprocess.Popen[bytes]":
    """Start a process that removes the folder when its input closes.

    It tries a second time in case of read-only folders or late writes.
    """
    script = 'read -r _; rm -rf "$1" || { sleep 2; chmod -R u+rwx "$1"; rm -rf "$1"; }'
    return subprocess.Popen(
        ["/bin/sh", "-c", script, "sh", folder],
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
