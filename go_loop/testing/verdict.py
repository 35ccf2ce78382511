"""Whether a test command passed. Its exit status is only a part of the answer."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from go_loop.engine.evidence import Check
from go_loop.engine.text import first_lines
from go_loop.testing.baseline import CommandRun, ReportedTest
from go_loop.testing.runners.excerpt import excerpt
from go_loop.testing.runners.log import read_log

CUT_SHORT = (
    "These failures cannot be tolerated, since the runner stops at them and leaves other tests "
    "unrun. Mend them, or make it go on (no -x or --bail; --no-fail-fast for cargo, "
    "--continue-on-collection-errors for pytest)."
)


@dataclass(frozen=True)
class Leniency:
    known_failures: bool = False  # Tolerate the tests that failed in the baseline.
    no_tests: bool = True  # A runner that fails only because it finds no tests has not failed.


def verdict(
    check: Check, run: CommandRun, known: Counter[ReportedTest], allowed: Leniency
) -> Check:
    """Correct `check`, which reflects only the exit status. `known` is the baseline's failures."""
    if check.timed_out:
        return check
    is_meant_to_fail = check.passed and any(step.startswith("! ") for step in run.steps)
    if not run.failing or is_meant_to_fail:
        return replace(check, passed=check.passed or (run.succeeded and allowed.no_tests))
    if check.passed and not allowed.known_failures:
        known = Counter()
    if new := Counter(run.failing) - known:
        heading = "The command exited 0, but these failed" if check.passed else "Newly failing"
        return _failed(check, f"{heading}: {_names(new)}")
    if allowed.known_failures and run.cut_short:
        return _failed(check, CUT_SHORT)
    if allowed.known_failures and any(run.counts.values()):
        return replace(check, passed=True)
    return check


def explained(check: Check, run: CommandRun, known: Counter[ReportedTest]) -> Check:
    """A failed check with its failing tests, and the assertion of one that is not `known`."""
    if check.passed or check.timed_out:
        return check
    new = list(Counter(run.failing) - known)
    name = re.split(r"::| > ", new[0].name)[-1] if new and known else ""
    why = check.why or (f"Failing: {_names(run.failing)}" if run.failing else "")
    return replace(check, why=why, excerpt=excerpt(read_log(check), name))


def tolerated(run: CommandRun) -> list[str]:
    """What to tell the person about a command that passed with failing tests."""
    remarks = [f"Known failures tolerated: {_names(run.failing)}"]
    if len(run.steps) > 1:
        remarks.append(f"Only the tests in `{run.command}` count, not its other steps.")
    return remarks


def _failed(check: Check, why: str) -> Check:
    return replace(check, passed=False, why=why)


def _names(tests: Iterable[ReportedTest]) -> str:
    return ", ".join(first_lines([test.label for test in tests]))
