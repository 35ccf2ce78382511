"""What runners say about a run as a whole: their totals, and why they stopped."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from go_loop.engine.evidence import Check
from go_loop.testing.runners.base import NoTests
from go_loop.testing.runners.registry import RUNNERS, any_of
from go_loop.testing.scripts import ends_with

_RAN = re.compile(r"\b(\d{1,12})(?: passed| failed|$)")


class Summary(NamedTuple):
    totals: dict[str, int]  # tests that ran, for each language whose runner printed a summary
    stopped_early: bool  # A failure would have kept the remaining tests from running.


def summarize(lines: Iterable[str], steps: list[str]) -> Summary:
    """`lines` is read more than once."""
    patterns = [(runner.language, re.compile(runner.totals)) for runner in RUNNERS if runner.totals]
    totals: dict[str, int] = {}
    for line in lines:
        for language, pattern in patterns:
            if summary := pattern.match(line):
                numbers = _RAN.findall(summary[summary.lastindex or 0])
                totals[language] = totals.get(language, 0) + sum(map(int, numbers))
    script = " ".join(["", *steps])
    return Summary(totals, any(runner.stopped_early(lines, script) for runner in RUNNERS))


def found_none(check: Check) -> bool:
    """Whether a runner failed only because it found no tests."""
    for failure in _failures_without_tests():
        through_make = check.output.endswith(f"] Error {failure.exit_status}")
        has_status = check.exit_status == failure.exit_status or through_make
        if has_status and re.search(failure.output, check.output):
            return True
    return False


def ends_with_runner(steps: list[str]) -> bool:
    """Whether nothing is left undone when the first runner fails for want of tests."""
    runners = any_of(failure.step for failure in _failures_without_tests())
    return ends_with(re.compile(rf"\b(?:{runners})\b"), steps)


def _failures_without_tests() -> list[NoTests]:
    return [runner.no_tests for runner in RUNNERS if runner.no_tests]
