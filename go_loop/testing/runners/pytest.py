"""pytest. Its results come from `hooks/sitecustomize.py`."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from go_loop.testing.runners.base import Found, Invocation, NoTests, OtherCheck
from go_loop.testing.runners.python import PythonRunner, interpreter_of, lint_commands, names_pytest
from go_loop.testing.runners.targets import Targets
from go_loop.testing.runners.unittest import Unittest

_OPTIONS_WITH_A_PATH = (
    r"-[ckmpr]|--(?:cov(?:-config)?|rootdir|confcutdir|basetemp|junit-?xml"
    r"|ignore(?:-glob)?|deselect)"
)
_STOPPED = re.compile(r"!+ (?:stopping after \d+ failure|(?:xdist\S+ )?Interrupted: )")


class Pytest(PythonRunner):
    program = "pytest"

    test_files = r"(?:^|/)test_[^/]*\.py$|_test\.py$"
    support_files = r"(?:^|/)conftest\.py$"
    settings_files = r"(?:pyproject|pytest)\.toml|(?:pytest|tox)\.ini|setup\.cfg"

    result_lines = r"(?:=+ )?(?:\d+ [a-z]|no tests)|!"
    totals = r"(?:=+ )?(\d+ \w+(?:, \d+ \w+)*|no tests ran) in [\d.]+s"
    noise = (
        r"[.EFsx]+|.*\[ *\d+%\]|====+ .*|self = <.*"
        r"|(?:platform|rootdir:|plugins:|cachedir:|configfile:|testpaths:|collect(?:ed|ing)) .*"
    )
    failure = r"^E  "
    no_tests = NoTests(
        step="pytest",
        output=r"no tests ran in|\d (?:deselected|skipped|warnings?) in [\d.]+s",
        exit_status=5,
    )

    def discover(self, folders: Sequence[Path]) -> Iterator[Found]:
        """pytest runs unittest's tests too, so the choice between the two is made here."""
        folder = folders[0]
        unittest = Unittest()
        own_sign = self.sign_in(folder)
        sign = own_sign or unittest.sign_in(folder)
        if not sign:
            return
        python = interpreter_of(folders)
        is_wanted = names_pytest(folder) or (python.has_pytest and own_sign)
        if not is_wanted and (arguments := unittest.arguments_for(folder, self)):
            yield Found(f"{python.command} {arguments}", sign)
        else:
            yield Found(python.pytest, sign)

    def other_checks(self, folders: Sequence[Path]) -> Iterator[OtherCheck]:
        """As with discovery, this serves unittest's projects too."""
        yield from map(OtherCheck, lint_commands(folders))

    def select_files(self, call: Invocation, tests: Mapping[str, str]) -> list[str]:
        targets = Targets(call, _OPTIONS_WITH_A_PATH)
        files = targets.covered(file for file in tests if file.endswith(".py"))
        if not files:
            return []
        return [*targets.options, *(f"./{file}" for file in files)]

    def select_tests(self, call: Invocation, names: Mapping[str, Collection[str]]) -> list[str]:
        ids = []
        for file, tests in names.items():
            if not file.endswith(".py"):
                return []
            for name in tests:
                function = name.partition("[")[0]  # A row's id may differ from run to run.
                ids.append(f"./{file}::{function}")
        return [*Targets(call, _OPTIONS_WITH_A_PATH).options, *dict.fromkeys(ids)]

    def stopped_early(self, lines: Iterable[str], script: str) -> bool:
        return any(map(_STOPPED.match, lines))
