"""What a run needs of the machine and the repository. The start and `doctor` both ask."""

import re
import shutil
import subprocess
from pathlib import Path

from go_loop.checkouts.sandbox.choice import NoSandbox, sandbox_for
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Run
from go_loop.engine.text import some
from go_loop.git import repository as git
from go_loop.store.place import locate
from go_loop.system.versions import require_version
from go_loop.testing.discovery import discover, package_managers

_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick",
    "BISECT_LOG": "bisect",
}


def check_git() -> str:
    if not shutil.which("git"):
        raise Refusal("git is not on PATH. Install it, or add its folder to PATH.")
    version = git.read(Path("/"), "--version")
    return require_version(version, git.OLDEST_GIT, "Install a newer git.")


def check_no_operation(root: Path) -> str:
    """An agent would commit the conflict markers, or commit to no branch."""
    folder = locate(root).git_dir
    for name, operation in _OPERATIONS.items() if folder else ():
        # With reftable storage, some of these are no files.
        is_ref = name.endswith("_HEAD") and git.ask(root, "rev-parse", "-q", "--verify", name)
        if is_ref or (folder and (folder / name).exists()):
            way = "bisect reset" if operation == "bisect" else f"{operation} --abort"
            raise Refusal(
                f"A git {operation} is in progress in {root}. Finish it, or run `git {way}`."
            )
    return "no operation of git's is in progress"


def sandbox_remarks(run: Run) -> list[str]:
    """What the start says of the sandbox, after trying it."""
    if not run.plan.has_stories:
        return []
    try:
        return [f"Sandbox for scratch copies: {sandbox_for(run.settings).in_words()}."]
    except NoSandbox as refusal:
        return [f"The old code will not be run, so no story can be proven. {refusal}"]


def check_test_tools(commands: list[str], folder: Path, root: Path) -> str:
    """A project that has yet to be made may well have no tools installed."""
    for command in commands:
        word = command.split()[0]
        is_plain_name = re.fullmatch(r"[\w.+-]+", word)
        if is_plain_name and not _is_command(word) and has_project(folder, root):
            raise Refusal(missing_tool(command, word))
    return some(commands) or "none found"


def _is_command(word: str) -> bool:
    found = subprocess.run(["/bin/sh", "-c", 'command -v "$0"', word], capture_output=True)
    return not found.returncode


def has_project(folder: Path, root: Path) -> bool:
    return bool(package_managers(folder, root) or discover(folder, root))


def missing_tool(command: str, detail: str) -> str:
    return (
        f"The check `{command}` needs a program that is not installed or not on PATH: {detail}. "
        "Install it, or give another check with --verify."
    )
