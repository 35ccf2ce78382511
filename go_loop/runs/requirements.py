"""What a run needs of the machine and the repository. The start and `doctor` both ask."""

import re
import shutil
import subprocess
from pathlib import Path

from go_loop.checkouts.sandbox.choice import NoSandbox, sandbox_for
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Run
from go_loop.engine.text import some
from go_loop.gates.project_tests import discover_suite
from go_loop.git import operations
from go_loop.git import repository as git
from go_loop.store.place import locate
from go_loop.system.versions import require_version
from go_loop.testing.discovery import discover, package_managers


def check_git() -> str:
    if not shutil.which("git"):
        raise Refusal("git is not on PATH. Install it, or add its folder to PATH.")
    version = operations.version()
    return require_version(version, git.OLDEST_GIT, "Install a newer git.")


def check_repository(root: Path) -> None:
    """What stories need."""
    if not locate(root).git_dir:
        raise Refusal("A PRD needs git, since each story ends in a commit. Run `git init` first.")
    check_git()
    operations.check_no_operation(root)


def advice_on_tests(run: Run) -> list[str]:
    if run.has_tests_to_guard:
        return []
    commands = discover_suite(run, Path(run.root)).commands
    found = some([f"`{command}`" for command in commands])
    found = found or "the project's tests (there are none yet)"
    return [f"Add --tests to run {found} on each claim, or --verify CMD for another."]


def sandbox_remarks(run: Run) -> list[str]:
    """What the start says of the sandbox, after trying it."""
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
