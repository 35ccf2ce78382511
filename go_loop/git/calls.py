"""Starting git. `read` goes through GitPython. `run` is for what can start hooks or filters."""

import os
import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path

from git import CommandError, Git

from go_loop.engine.errors import Refusal
from go_loop.git.command_line import command_line
from go_loop.system.processes import GRACE_SECONDS
from go_loop.system.shell import Shell
from go_loop.system.stopping import Stop, never

HOOK_SECONDS = 1800  # A pre-commit hook may run a whole suite.


class GitFailed(Refusal):
    pass


def read(tree: Path, *words: str) -> str:
    argv = command_line("--literal-pathspecs", *words)
    try:
        status, output, errors = Git(tree).execute(
            argv, with_extended_output=True, with_exceptions=False
        )
    except CommandError as error:
        raise GitFailed(str(error)) from error
    if status:
        raise GitFailed(f"git {words[0]} failed: {output!s}\n{errors}".strip()[-2000:])
    return str(output)


def ask(tree: Path, *words: str) -> str | None:
    """The output of a git command for which failing means "no"."""
    try:
        return read(tree, *words)
    except GitFailed:
        return None


def paths(tree: Path, command: str, *words: str) -> list[str]:
    return read(tree, command, "-z", *words).split("\0")[:-1]


def run(tree: Path, *words: str, stop: Stop = never) -> str:
    """Run git as a supervised child. Never call this under the lock: a hook may hang."""
    command = shlex.join(command_line(*_with_literal_paths(words)))
    with tempfile.TemporaryDirectory() as logs:
        # A checkout that is cut off leaves half a tree, so git gets a moment to finish.
        shell = Shell(Path(logs), HOOK_SECONDS, stop, patience=GRACE_SECONDS)
        result = shell.run(command, tree, {"CI": os.environ.get("CI", "")})
    if not result.passed:
        raise GitFailed(f"git {_verb(words)} {result.outcome}: {result.output}")
    return result.output


def _with_literal_paths(words: Sequence[str]) -> list[str]:
    """Not by --literal-pathspecs, which the person's hooks would inherit."""
    if "--" not in words:
        return list(words)
    start = words.index("--") + 1
    literal = [f":(literal){path}" for path in words[start:]]
    return [*words[:start], *literal]


def _verb(words: Sequence[str]) -> str:
    return next(word for word in words if word[0] != "-" and "=" not in word)
