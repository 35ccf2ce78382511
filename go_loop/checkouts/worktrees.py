"""The git worktrees in which background agents and parallel workers do their work."""

import os
import re
import shlex
import shutil
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.engine.text import joined
from go_loop.git import repository as git
from go_loop.git.submodules import copy_submodules
from go_loop.store.encoding import read_text
from go_loop.store.files import locked, write_atomic
from go_loop.store.place import locate
from go_loop.system.shell import Shell
from go_loop.system.stopping import Stop, never

_SETUPS = {
    "uv.lock": "uv sync",
    "poetry.lock": "poetry install",
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
    "bun.lockb": "bun install",
    "package-lock.json": "npm ci",
    "Gemfile.lock": "bundle install",
    "composer.lock": "composer install",
    "mix.lock": "mix deps.get",
    "requirements.txt": "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt",
    "pyproject.toml": "python3 -m venv .venv && .venv/bin/pip install -e .",
    "package.json": "npm install",
}


def add(root: Path, tree: Path, branch: str, stop: Stop = never) -> None:
    """Check out the branch, which is made from HEAD if there is none yet."""
    tree.parent.mkdir(parents=True, exist_ok=True)
    with locked(locate(root).store / "worktrees.lock"):  # git's own bookkeeping can race
        target = [str(tree), branch] if git.has_branch(root, branch) else ["-b", branch, str(tree)]
        git.run(root, "worktree", "add", "-q", "--force", *target, stop=stop)
    copy_submodules(root, tree, stop)
    _copy_included(root, tree)


def _copy_included(root: Path, tree: Path) -> None:
    """As Claude Code does, copy the git-ignored files that `.worktreeinclude` names."""
    if not (root / ".worktreeinclude").is_file():
        return
    ignored = set(
        git.paths(root, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    )
    folders = tuple(entry for entry in ignored if entry.endswith("/"))
    patterns = [line.rstrip() for line in read_text(root / ".worktreeinclude").splitlines()]
    excludes = (f"--exclude={line}" for line in patterns if line and not line.startswith("#"))
    for path in git.paths(root, "ls-files", "--others", "--ignored", "--exclude=/.git", *excludes):
        is_ignored = path in ignored or path.startswith(folders)
        if is_ignored and not path.endswith("/") and not os.path.lexists(tree / path):
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / path, tree / path, follow_symlinks=False)


def remove(root: Path, tree: Path, branch: str) -> None:
    """Only for a worktree that holds no work. Its branch stays unless it is merged."""
    with locked(locate(root).store / "worktrees.lock"):
        git.ask(root, "worktree", "remove", "--force", "--force", str(tree))  # runs no hook
        if git.is_ancestor(root, f"refs/heads/{branch}", "HEAD"):
            git.run(root, "branch", "-D", branch)


def copy_in(root: Path, tree: Path, path: Path) -> Path:
    """Give the worktree a file as the person has it now, committed or not."""
    if not path.is_relative_to(root):
        return path
    copy = tree / path.relative_to(root)
    if not copy.is_file() or copy.read_bytes() != path.read_bytes():
        write_atomic(copy, path.read_bytes())
    return copy


def hiding(tree: Path, paths: list[str], listing: Path) -> dict[str, str]:
    """The environment in which git takes these files, where they are untracked, for ignored."""
    inside = [path for path in paths if not path.startswith("../")]
    untracked = [path for path in inside if not git.read(tree, "ls-files", "--", path)]
    if not untracked:
        return {}
    default = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
    theirs = tree / (git.ask(tree, "config", "--path", "core.excludesFile") or default)
    ours = "".join("\n/" + re.sub(r"([][*?\\ ])", r"\\\1", path) for path in untracked)
    write_atomic(listing, (theirs.read_bytes() if theirs.is_file() else b"") + os.fsencode(ours))
    setting = "'core.excludesfile=" + str(listing).replace("'", "'\\''") + "'"
    return {
        "GIT_CONFIG_PARAMETERS": joined(" ", os.environ.get("GIT_CONFIG_PARAMETERS", ""), setting)
    }


def setup_hint(folder: Path, root: Path) -> str:
    """The --setup flag that the project's lock file suggests."""
    found = (
        cmd for name, cmd in _SETUPS.items() for each in (folder, root) if (each / name).exists()
    )
    return f"--setup {shlex.quote(next(found, 'CMD'))}"


def set_up(folder: Path, commands: list[str], shell: Shell) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for command in commands:
        if not (check := shell.run(command, folder)).passed:
            raise Refusal(f"--setup did not work: {check.failure}")
