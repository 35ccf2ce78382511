"""The git worktrees in which background agents and parallel workers do their work."""

from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.store.files import locked, write_atomic
from go_loop.store.place import locate
from go_loop.system import git
from go_loop.system.shell import Shell
from go_loop.system.stopping import Stop, never


def add(root: Path, tree: Path, branch: str, stop: Stop = never) -> None:
    """Check out the branch, which is made from HEAD if there is none yet."""
    tree.parent.mkdir(parents=True, exist_ok=True)
    with locked(locate(root).store / "worktrees.lock"):  # git's own bookkeeping can race
        target = [str(tree), branch] if git.has_branch(root, branch) else ["-b", branch, str(tree)]
        git.run(root, "worktree", "add", "-q", "--force", *target, stop=stop)


def remove(root: Path, tree: Path, branch: str) -> None:
    """Only for a worktree that holds no work. Its branch stays unless it is merged."""
    with locked(locate(root).store / "worktrees.lock"):
        git.ask(root, "worktree", "remove", "--force", "--force", str(tree))  # runs no hook
        if git.has_branch(root, branch) and git.is_ancestor(root, branch, "HEAD"):
            git.run(root, "branch", "-D", branch)


def copy_in(root: Path, tree: Path, path: Path) -> Path:
    """Give the worktree a file as the person has it now, committed or not."""
    if not path.is_relative_to(root):
        return path
    copy = tree / path.relative_to(root)
    if not copy.is_file() or copy.read_bytes() != path.read_bytes():
        write_atomic(copy, path.read_bytes())
    return copy


def set_up(folder: Path, commands: list[str], shell: Shell) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for command in commands:
        if not (check := shell.run(command, folder)).passed:
            raise Refusal(f"--setup did not work: {check.failure}")
