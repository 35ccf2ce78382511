"""Finding out whether commits can be signed, for a person who signs them all."""

import os
from pathlib import Path

from go_loop.git import calls
from go_loop.git.command_line import command_line


def signs_commits(tree: Path) -> bool:
    return calls.ask(tree, "config", "--type=bool", "commit.gpgsign") == "true"


def trial_command(tree: Path, scratch: Path) -> list[str]:
    """A command that signs an empty commit. It is stored in `scratch`, not in the repository."""
    empty_tree = calls.read(tree, "hash-object", "-t", "tree", os.devnull)
    sign = command_line("commit-tree", "--gpg-sign", "-m", "A trial of go-loop's", empty_tree)
    return ["env", f"GIT_OBJECT_DIRECTORY={scratch}", f"TMPDIR={scratch}", *sign]
