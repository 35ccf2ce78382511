"""What go-loop knows of a test runner. Each part has a default, so a runner gives what it has."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from go_loop.testing.baseline import ReportedTest

Role = Literal["test", "support", "settings", "source"]


class Sign(Enum):
    """What shows that a folder has a suite. An earlier kind hides the later ones."""

    MANIFEST = auto()
    MAKE_TARGET = auto()
    BUILD_TOOL = auto()  # one that a project's `make test` would start with the right options
    TEST_FILES = auto()  # These count only if no folder on the way up has any other sign.


class Found(NamedTuple):
    command: str
    sign: Sign = Sign.MANIFEST


class OtherCheck(NamedTuple):
    """A command that lints, checks types or builds."""

    command: str
    joins_suite: bool = False  # It is one of the suite's commands, even before there are tests.


class NoTests(NamedTuple):
    """How a runner fails when all that is wrong is that there are no tests."""

    step: str  # a pattern for the step of a script that fails so
    output: str  # a pattern for what it says
    exit_status: int


class Invocation(NamedTuple):
    """The step of a command that starts a runner."""

    program: str  # what the runner's `program` pattern matched
    arguments: list[str]
    folder: Path


class TestRunner(Protocol):
    """The strings are regular expressions, apart from `language`. An empty one matches nothing."""

    language: str = ""  # Totals are kept by language, so a move from jest to vitest loses nothing.
    program: str = ""  # the words that start it, after which its arguments come

    # Searched for in a path from the top of the working tree.
    test_files: str = ""
    support_files: str = ""  # helpers, fixtures and snapshots
    settings_files: str = ""  # This one matches a file's whole name, without its folder.

    # Matched at the start of a line of output.
    result_lines: str = ""  # Only these lines, after any indentation, are searched for results.
    totals: str = ""  # Its last group has the number of tests that ran, or "2 passed, 1 failed".
    chatter: str = ""  # whole lines that would push a failure out of the end of a log
    noise: str = ""  # whole lines, without indentation, that say nothing about a failure

    # Searched for in the output.
    failure: str = ""  # the line that says what went wrong
    load_failure: str = ""  # a failure to import or compile
    missing_program: str = ""  # a line that says so. Its one group has the program's name.
    no_tests: NoTests | None = None

    def is_test_file(self, path: str, text: str | None = None) -> bool:
        """By its name. The text, if the caller has it, can settle a name that is ambiguous."""
        return bool(self.test_files and re.search(self.test_files, path))

    def has_inline_tests(self, path: str, text: str | None = None) -> bool:
        """Whether a source file has tests inside it. Without the text, whether it may."""
        return False

    def may_report_source(self, path: str, text: str) -> bool:
        """Whether tests reported in this file may be a part of the source, as doctests are."""
        return False

    def discover(self, folders: Sequence[Path]) -> Iterator[Found]:
        """The test commands of the first folder. The others are those above it in the tree."""
        yield from ()

    def other_checks(self, folders: Sequence[Path]) -> Iterator[OtherCheck]:
        """The first folder's own lint, type and build checks."""
        yield from ()

    def package_managers(self, folders: Sequence[Path]) -> Iterator[str]:
        """The package managers and build tools that the first folder uses."""
        yield from ()

    def select_files(self, call: Invocation, tests: Mapping[str, str]) -> list[str]:
        """All the arguments for running these files alone, or none if there is no way.

        `tests` has the text of each file by its path from the folder. Some may be another runner's.
        """
        return []

    def select_tests(self, call: Invocation, names: Mapping[str, Collection[str]]) -> list[str]:
        """The same for the tests with these reported names. More may run, but never fewer."""
        return []

    def without_fail_fast(self, command: str) -> str:
        """The command, made to go on after a failure."""
        return command

    def install_hooks(self, hooks: Path, root: Path, env: Mapping[str, str]) -> dict[str, str]:
        """The variables that make it report each test. It may write only in the folder `hooks`."""
        return {}

    def keep_hooks(self, command: str) -> str:
        """The command, changed so that it does not overwrite those variables."""
        return command

    def scratch_env(self, root: Path, folder: Path, env: Mapping[str, str]) -> dict[str, str]:
        """The variables that keep it to the code and the files of a scratch copy."""
        return {}

    def results(self, lines: Iterable[str], sources: Mapping[str, str]) -> Iterator[ReportedTest]:
        """The results that it printed. A hook leaves its own in a file: see `reports.py`."""
        yield from ()

    def junit_reports(self, steps: Sequence[str]) -> Iterator[str]:
        """Globs of the JUnit XML that it writes in these steps without being asked."""
        yield from ()

    def stopped_early(self, lines: Iterable[str], script: str) -> bool:
        """Whether a failure kept, or would have kept, the remaining tests from running."""
        return False
