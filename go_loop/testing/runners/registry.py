"""The runners, and the questions that are put to all of them at once."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from go_loop.testing.runners.base import TestRunner
from go_loop.testing.runners.cargo import Cargo
from go_loop.testing.runners.go import Go
from go_loop.testing.runners.junit import JUnit
from go_loop.testing.runners.make import Make
from go_loop.testing.runners.node import Node
from go_loop.testing.runners.pytest import Pytest
from go_loop.testing.runners.unittest import Unittest

# A folder with several suites gets their commands in this order.
RUNNERS: list[TestRunner] = [
    Node(),
    Pytest(),
    Unittest(),
    Cargo(),
    Go(),
    Make(),
    JUnit(),
]
# A missing script with a path does not match, since the agent may be meant to write it.
_MISSING_IN_A_SHELL = r": ([\w.+-]{1,100}): (?:command )?not found$"


def any_of(patterns: Iterable[str]) -> str:
    """One pattern out of several, some of which may be empty."""
    return "|".join(f"(?:{pattern})" for pattern in patterns if pattern)


def failed_to_load(log: str) -> bool:
    """Whether the output shows a failure to import or to compile."""
    return bool(re.search(any_of(runner.load_failure for runner in RUNNERS), log))


def missing_program(output: str) -> str:
    """The program that a command could not start, if its output names one."""
    patterns = [_MISSING_IN_A_SHELL, *(runner.missing_program for runner in RUNNERS)]
    match = re.search(any_of(patterns), output, re.MULTILINE)
    return next(filter(None, match.groups())) if match else ""


def without_fail_fast(command: str) -> str:
    """The command, made to go on after a failure if its runner would stop there unasked."""
    for runner in RUNNERS:
        command = runner.without_fail_fast(command)
    return command


def scratch_env(root: Path, env: Mapping[str, str], folder: Path = Path()) -> dict[str, str]:
    """The variables to set over `env` in the scratch copy `root`, for a command in its `folder`."""
    added: dict[str, str] = {}
    for runner in RUNNERS:
        added |= runner.scratch_env(root, root / folder, {**env, **added})
    return added
