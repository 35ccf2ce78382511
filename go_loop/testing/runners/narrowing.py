"""Making a test command run only some of its tests. Paths are from the command's folder."""

import re
import shlex
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from go_loop.testing.baseline import MOST_NAME
from go_loop.testing.runners.base import Invocation, TestRunner
from go_loop.testing.runners.registry import RUNNERS
from go_loop.testing.scripts import MOST_STEP, steps_of

MOST_COMMAND = 100_000  # bytes; Linux takes no single argument above 128 KiB
_NEEDS_ITS_SCRIPT = re.compile(r"[$`|&<>]|^cd ")


def narrow(command: str, folder: Path, tests: Mapping[str, str]) -> str:
    """The command for these files alone, or "" if there is no way. `tests` has their texts."""
    inside = {file: text for file, text in tests.items() if not file.startswith("../")}
    return _rewrite(command, folder, lambda runner, call: runner.select_files(call, inside))


def narrow_to_tests(command: str, folder: Path, names: Mapping[str, Collection[str]]) -> str:
    """The command for these tests, or "" if there is no way. It may run more, but never fewer.

    `names` has the names that the command reported, by file.
    """
    if not names:
        return ""
    for file, tests in names.items():
        if file.startswith("../") or not tests or not all(map(_is_whole_name, tests)):
            return ""
    return _rewrite(command, folder, lambda runner, call: runner.select_tests(call, names))


def _is_whole_name(name: str) -> bool:
    """A file that did not load has no name, and a long name was cut when it was read."""
    return 0 < len(name) < MOST_NAME and name.isprintable()


def _rewrite(
    command: str, folder: Path, select: Callable[[TestRunner, Invocation], list[str]]
) -> str:
    steps = steps_of(command, folder)
    if not steps or any(map(_needs_its_script, steps)):
        return ""
    *preparation, last = steps
    started = _runner_in(last)
    if not started or any(map(_runner_in, preparation)):
        return ""
    runner, program = started
    try:
        given = shlex.split(last[program.end() :])
    except ValueError:  # The runner's name is inside quotes, as in `sh -c 'uv run pytest -q'`.
        return ""
    arguments = select(runner, Invocation(program[1], given, folder))
    if not arguments:
        return ""
    narrowed = " && ".join([*preparation, f"{last[: program.end()]} {shlex.join(arguments)}"])
    if len(narrowed.encode(errors="replace")) > MOST_COMMAND:
        return ""
    return narrowed


def _needs_its_script(step: str) -> bool:
    was_cut = len(step) >= MOST_STEP
    return was_cut or bool(_NEEDS_ITS_SCRIPT.search(step))


def _runner_in(step: str) -> tuple[TestRunner, re.Match[str]] | None:
    """The first one named, since a later name is an argument, as in `cargo test --test a`."""
    found = []
    for runner in RUNNERS:
        if runner.program and (match := re.search(rf"(?:^|[ /])({runner.program})(?= |$)", step)):
            found.append((runner, match))
    return min(found, key=lambda pair: pair[1].start(), default=None)
