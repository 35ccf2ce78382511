"""Adding, listing and removing a repository's working trees."""

import re
from pathlib import Path

from go_loop.git import repository as git
from go_loop.system.stopping import Stop


def working_trees(tree: Path) -> list[Path]:
    listing = git.read(tree, "worktree", "list", "--porcelain")
    return [Path(path) for path in re.findall(r"(?m)^worktree (.+)", listing)]


def add_worktree(root: Path, tree: Path, branch: str, stop: Stop) -> None:
    target = [str(tree), branch]
    if not git.has_branch(root, branch):
        target = ["-b", branch, str(tree)]
    git.run(root, "worktree", "add", "-q", "--force", *target, stop=stop)


def remove_worktree(root: Path, tree: Path) -> None:
    git.ask(root, "worktree", "remove", "--force", "--force", str(tree))  # It runs no hook.


def delete_branch_if_merged(root: Path, branch: str) -> None:
    if git.is_ancestor(root, f"refs/heads/{branch}", "HEAD"):
        git.run(root, "branch", "-D", branch)
