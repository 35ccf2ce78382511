"""The git worktrees in which background agents and parallel workers do their work."""

import os
import shlex
import shutil
from contextlib import AbstractContextManager
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.git.excludes import ignored_files_matching
from go_loop.git.submodules import copy_submodules
from go_loop.git.worktrees import add_worktree, delete_branch_if_merged, remove_worktree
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
    with _lock(root):
        add_worktree(root, tree, branch, stop)
    copy_submodules(root, tree, stop)
    _copy_included(root, tree)


def _copy_included(root: Path, tree: Path) -> None:
    """As Claude Code does, copy the git-ignored files that `.worktreeinclude` names."""
    if not (root / ".worktreeinclude").is_file():
        return
    patterns = read_text(root / ".worktreeinclude").splitlines()
    for path in ignored_files_matching(root, patterns):
        copy = tree / path
        if not os.path.lexists(copy):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / path, copy, follow_symlinks=False)


def remove(root: Path, tree: Path, branch: str) -> None:
    """Only for a worktree that holds no work. Its branch stays unless it is merged."""
    with _lock(root):
        remove_worktree(root, tree)
        delete_branch_if_merged(root, branch)


def _lock(root: Path) -> AbstractContextManager[object]:
    """Git's own bookkeeping of worktrees can race."""
    return locked(locate(root).store / "worktrees.lock")


def copy_in(root: Path, tree: Path, path: Path) -> Path:
    """Give the worktree a file as the person has it now, committed or not."""
    if not path.is_relative_to(root):
        return path
    copy = tree / path.relative_to(root)
    if not copy.is_file() or copy.read_bytes() != path.read_bytes():
        write_atomic(copy, path.read_bytes())
    return copy


def setup_hint(folder: Path, root: Path) -> str:
    """The --setup flag that the project's lock file suggests."""
    for name, command in _SETUPS.items():
        if (folder / name).exists() or (root / name).exists():
            return f"--setup {shlex.quote(command)}"
    return "--setup CMD"


def set_up(folder: Path, commands: list[str], shell: Shell) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for command in commands:
        check = shell.run(command, folder)
        if not check.passed:
            raise Refusal(f"--setup did not work: {check.failure}")
