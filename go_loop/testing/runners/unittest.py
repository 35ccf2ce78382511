"""unittest, and Django's runner on top of it. Results come from `hooks/sitecustomize.py`."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise
from pathlib import Path

from go_loop.testing.manifests import has_file, text_or_nothing
from go_loop.testing.runners.base import Invocation, NoTests
from go_loop.testing.runners.python import TEST_FOLDERS, PythonRunner

_PLAINLY_TESTS = re.compile(r"(?:^|/)(?:test_[^/]*|tests?)\.py$")
_HAS_TESTS = re.compile(r"^[ \t]*(?:(?:async )?def test|class \w*Test\w*\([^)])", re.MULTILINE)


class Unittest(PythonRunner):
    program = "unittest"

    test_files = r"(?:^|/)test[^/]*\.py$"

    result_lines = r"Ran \d"
    totals = r"Ran (\d+) tests? in "
    noise = r"Ran \d+ test.*|FAILED \(.*|Traceback \(most recent call last\):"
    no_tests = NoTests(step="unittest", output="NO TESTS RAN", exit_status=5)

    def is_test_file(self, path: str, text: str | None = None) -> bool:
        """Its default pattern, `test*.py`, also fits source such as `testimonials.py`."""
        if not super().is_test_file(path):
            return False
        return text is None or bool(_PLAINLY_TESTS.search(path) or _HAS_TESTS.search(text))

    def arguments_for(self, folder: Path, other: PythonRunner) -> str:
        """Python's arguments for running the tests, if those of the `other` are unittest's too."""
        if has_file(folder, "manage.py"):
            return "manage.py test"
        tests = [*self.test_files_in(folder), *other.test_files_in(folder)]
        if not tests or not all("unittest" in text_or_nothing(file) for file in tests):
            return ""
        for name in TEST_FOLDERS:
            if any(file.parent == folder / name for file in tests):
                if has_file(folder / name, "__init__.py"):
                    return "-m unittest"
                return f"-m unittest discover -s {name}"
        return "-m unittest"

    def select_files(self, call: Invocation, tests: Mapping[str, str]) -> list[str]:
        patterns = [f"*{Path(file).stem}.*" for file in tests if file.endswith(".py")]
        return _with_patterns(call, patterns)

    def select_tests(self, call: Invocation, names: Mapping[str, Collection[str]]) -> list[str]:
        patterns = []
        for file, tests in names.items():
            for name in tests:
                parts = name.split("::")
                if not file.endswith(".py") or not all(part.isidentifier() for part in parts):
                    return []
                patterns.append(".".join([f"*{Path(file).stem}", *parts]))
        return _with_patterns(call, patterns)

    def stopped_early(self, lines: Iterable[str], script: str) -> bool:
        return bool(re.search(r" --failfast\b", script))


def _with_patterns(call: Invocation, patterns: list[str]) -> list[str]:
    if not patterns:
        return []
    # unittest runs what matches any pattern, so an earlier, wider one must go.
    arguments = []
    for previous, word in pairwise(["", *call.arguments]):
        if "-k" not in (previous, word):
            arguments.append(word)
    for pattern in patterns:
        arguments += ["-k", pattern]
    return arguments
