"""What was found about each test, as a list that is short enough to be read."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from go_loop.engine.text import shortened, some

MOST_NAMED = 5  # files in one sentence, and tests of each
MOST_QUOTED = 100  # characters of code
MOST_OF_A_TEST = 10  # findings in one sentence


class IntegrityFinding(NamedTuple):
    test: str  # `file::name`
    what: str  # the rest of a sentence about the test, such as "is gone"


def as_code(text: str) -> str:
    return "`" + shortened(text.replace("\n", "\\n"), MOST_QUOTED) + "`"


def from_to(old: str, new: str) -> str:
    """Two pieces of code. Long ones start a little before the place where they differ."""
    same = takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))
    start = len(list(same)) - MOST_QUOTED // 4
    if max(len(old), len(new)) > MOST_QUOTED and start > MOST_QUOTED // 4:
        old = f"…{old[start:]}"
        new = f"…{new[start:]}"
    return f"{as_code(old)} to {as_code(new)}"


def sentences(findings: Iterable[IntegrityFinding], most_apart: int) -> list[str]:
    """One for each test. If more than `most_apart` have the same findings, one for them all."""
    of_test: dict[str, dict[str, None]] = defaultdict(dict)
    for test, what in findings:
        of_test[test][what] = None
    tests_with: dict[str, list[str]] = defaultdict(list)
    for test, found in of_test.items():
        tests_with[_joined(list(found))].append(shortened(test, 300))
    lines = []
    for what, tests in tests_with.items():
        if len(tests) <= most_apart:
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
    return some([f"{file} ({some(each, MOST_NAMED)})" for file, each in names.items()], MOST_NAMED)
