"""Git itself, and operations of git's that are left half done in a working tree."""

from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.git import repository as git
from go_loop.store.place import locate

_SIGNS = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick",
    "BISECT_LOG": "bisect",
}


def version() -> str:
    return git.read(Path("/"), "--version")


def check_no_operation(root: Path) -> str:
    """An agent would commit the conflict markers, or commit to no branch."""
    operation = _in_progress(root)
    if operation:
        way = "bisect reset" if operation == "bisect" else f"{operation} --abort"
        raise Refusal(f"A git {operation} is in progress in {root}. Finish it, or run `git {way}`.")
    return "no operation of git's is in progress"


def _in_progress(root: Path) -> str:
    folder = locate(root).git_dir
    if not folder:
        return ""
    for sign, operation in _SIGNS.items():
        # With reftable storage, some of these are no files.
        is_ref = sign.endswith("_HEAD") and git.ask(root, "rev-parse", "-q", "--verify", sign)
        if is_ref or (folder / sign).exists():
            return operation
    return ""


def create_repository(folder: Path, author: str, email: str, subject: str) -> None:
    """Make a repository whose first commit has all the files in the folder."""
    git.run(folder, "init", "-q")
    git.run(folder, "config", "user.name", author)
    git.run(folder, "config", "user.email", email)
    git.run(folder, "add", "-A")
    git.run(folder, "commit", "-q", "-m", subject)
