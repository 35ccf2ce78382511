"""What was found about each test, as a list that is short enough to be read."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from go_loop.engine.text import shortened, some

MOST_NAMED = 3  # tests in one sentence
MOST_OF_A_TEST = 10  # findings in one sentence


class Finding(NamedTuple):
    test: str  # `file::name`
    what: str  # the rest of a sentence about the test, such as "is gone"


def sentences(findings: Iterable[Finding], alike: int) -> list[str]:
    """One for each test, or one for all tests with the same findings if `alike` have them."""
    of_test: dict[str, dict[str, None]] = defaultdict(dict)
    for test, what in findings:
        of_test[test][what] = None
    tests_with: dict[str, list[str]] = defaultdict(list)
    for test, found in of_test.items():
        tests_with[_joined(list(found))].append(shortened(test, 300))
    lines = []
    for what, tests in tests_with.items():
        if len(tests) < alike:
            lines += [f"{test} {what}." for test in tests]
        else:
            lines.append(f"Each of {len(tests)} tests {what}: {_by_file(tests)}.")
    return lines


def _joined(found: list[str]) -> str:
    rest = len(found) - MOST_OF_A_TEST
    return "; ".join([*found[:MOST_OF_A_TEST], f"and {rest} more"] if rest > 0 else found)


def _by_file(tests: list[str]) -> str:
    names: dict[str, list[str]] = defaultdict(list)
    for test in tests:
        file, _, name = test.partition("::")
        names[file].append(name)
    return some([f"{file} ({some(each, MOST_NAMED)})" for file, each in names.items()], 5)
