"""What runners say about a run as a whole: their totals, and why they stopped."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from go_loop.engine.evidence import Check

# Each matches a summary line. Its group holds the number of tests that ran, in one or more parts.
_TOTALS = {
    "Python": re.compile(
        r"(?:=+ )?(\d+ \w+(?:, \d+ \w+)*|no tests ran) in [\d.]+s|Ran (\d+) tests? in "
    ),
    "JavaScript": re.compile(
        r" *Tests:?  +(\d.*)|[#ℹ] (?:pass|fail) (\d+)|  (\d+) (?:passing|failing)"
        r"| (\d+) (?:pass|fail)$|(No test(?:s| files) found)"
    ),
    "Rust": re.compile(r"test result: \w+\. (\d+ passed; \d+ failed)"),
    "Go": re.compile(r"(\?) +\t\S+\t\[no test files\]|ok  \t\S+\t.*(\[no tests to run\])"),
}
_RAN = re.compile(r"\b(\d{1,12})(?: passed| failed|$)")
# What a runner says, and its exit status, when all that is wrong is that there are no tests.
_FOUND_NONE = (
    (r"no tests ran in|\d (?:deselected|skipped|warnings?) in [\d.]+s|NO TESTS RAN", 5),
    (r"No test(?:s| files) found, exiting with code 1|no packages to test", 1),
    (r"Error: no test specified|Error: No test files found", 1),
)
_STOPPED = re.compile(r"!+ (?:stopping after \d+ failure|(?:xdist\S+ )?Interrupted: )")
_FAIL_FAST = re.compile(r" (?:--bail\b|--?failfast\b)")


class Summary(NamedTuple):
    totals: dict[str, int]  # tests that ran, for each language whose runner printed a summary
    stopped_early: bool  # A failure would have kept the remaining tests from running.


def summarize(lines: Iterable[str], steps: list[str]) -> Summary:
    script = " ".join(["", *steps])
    totals: dict[str, int] = {}
    stopped = bool(_FAIL_FAST.search(script))
    cargo_stops = " --no-fail-fast" not in script
    for line in lines:
        for language, pattern in _TOTALS.items():
            if summary := pattern.match(line):
                ran = sum(map(int, _RAN.findall(summary[summary.lastindex or 0])))
                totals[language] = totals.get(language, 0) + ran
        if _STOPPED.match(line) or (
            cargo_stops and line.startswith("error: test failed, to rerun")
        ):
            stopped = True
    return Summary(totals, stopped)


def found_none(check: Check) -> bool:
    return any(
        re.search(words, check.output)
        and (check.exit_status == status or check.output.endswith(f"] Error {status}"))
        for words, status in _FOUND_NONE
    )
