"""Running the test commands and judging them against the baseline."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from go_loop.engine.evidence import Check, SuiteResult
from go_loop.system.shell import Shell
from go_loop.testing.baseline import Baseline, CommandRun, Outcome
from go_loop.testing.compare import compare, is_opaque
from go_loop.testing.runners.observe import observe
from go_loop.testing.scripts import may_run_tests
from go_loop.testing.sources import read_files, read_sources

MOST_LISTED = 20
CUT_SHORT = (
    "These failures cannot be tolerated, since the runner stops at them and leaves other tests "
    "unrun. Mend them, or make it go on (no -x or --bail; --no-fail-fast for cargo, "
    "--continue-on-collection-errors for pytest)."
)


def run_suite(
    commands: list[str],
    folder: Path,
    root: Path,
    shell: Shell,
    before: Baseline | None,
    allow_known_failures: bool = False,
    is_partial: bool = False,
) -> tuple[SuiteResult, Baseline]:
    """Run every command. Returns the verdict, and the baseline for the next step.

    With `is_partial`, other checks may run tests that these commands do not.
    """
    root = root.resolve()
    result, now = SuiteResult(), Baseline(sources=read_sources(root))
    known = Counter(test for run in (before or Baseline()).runs for test in run.failing)
    for command in commands:
        attempt = partial(observe, command, folder, root, shell, now.sources)
        check, run = _with_rerun(attempt, known, shell, result.review) if before else attempt()
        if before or check.passed:
            _judge(check, run, known, allow_known_failures, result)
        if is_opaque(run) and check.passed:
            result.remarks.append(
                f"`{command}` gives no per-test results, so only its totals, its script "
                "and the test sources are compared."
            )
        result.checks.append(check)
        now.runs.append(run)
    named = {outcome.file for run in now.runs for outcome in run.outcomes}
    now.sources |= read_files(root, named - now.sources.keys())
    result.failing = list(dict.fromkeys(test.label for run in now.runs for test in run.failing))
    result.no_tests = all(_ran_no_tests(run) for run in now.runs)
    result.cut_short = any(run.failing and run.cut_short for run in now.runs)
    if before:
        passed = [check.passed for check in result.checks]
        result.weakened, changes = compare(before, now, passed, is_partial)
        result.review += changes
    result.weakened, result.review = _bounded(result.weakened), _bounded(result.review)
    return result, now


def run_beside_suite(
    command: str, folder: Path, root: Path, shell: Shell, review: list[str]
) -> Check:
    """A story's own command or a final one. It has no baseline, so its exit status decides."""
    attempt = partial(observe, command, folder, root.resolve(), shell, {})
    check, _ = _with_rerun(attempt, Counter(), shell, review)
    check.passed = check.exit_status == 0
    return check


def _with_rerun(
    attempt: Callable[[], tuple[Check, CommandRun]],
    known: Counter[Outcome],
    shell: Shell,
    review: list[str],
) -> tuple[Check, CommandRun]:
    check, run = attempt()
    suspects = [test for test in Counter(run.failing) - known if test.name]
    if suspects and not check.passed and shell.seconds_left() > check.seconds:
        again = attempt()
        if not again[0].timed_out:
            check, run = again
            review += _flaky(suspects, run)
    return check, run


def _flaky(suspects: list[Outcome], rerun: CommandRun) -> list[str]:
    passed = set(rerun.outcomes) - {test._replace(status="passed") for test in rerun.failing}
    return [
        f"{test.label} is flaky: it failed, then passed on the same files."
        for test in suspects
        if test._replace(status="passed") in passed
    ]


def _judge(
    check: Check, run: CommandRun, known: Counter[Outcome], tolerant: bool, result: SuiteResult
) -> None:
    """Overrule the exit status where the results of the tests say otherwise."""
    must_fail = check.passed and any(step.startswith("! ") for step in run.steps)
    if not run.failing or check.timed_out or must_fail:
        return
    if new := Counter(run.failing) - (Counter() if check.passed and not tolerant else known):
        hidden = "The command exited 0, but these failed" if check.passed else "Newly failing"
        check.passed, check.output = False, f"{check.output}\n\n{hidden}: {_names(new)}"
    elif tolerant and run.cut_short:
        check.passed, check.output = False, f"{check.output}\n\n{CUT_SHORT}"
    elif tolerant and any(run.counts.values()):
        check.passed = True
        result.remarks.append(f"Known failures tolerated: {_names(run.failing)}")
        if len(run.steps) > 1:
            result.remarks.append(f"Only the tests in `{run.command}` count, not its other steps.")


def _ran_no_tests(run: CommandRun) -> bool:
    if run.counts:
        return run.succeeded and not any(run.counts.values())
    return not may_run_tests(run.command, run.steps)


def _names(tests: Iterable[Outcome]) -> str:
    return ", ".join(_bounded([test.label for test in tests]))


def _bounded(lines: list[str]) -> list[str]:
    lines = list(dict.fromkeys(lines))
    rest = len(lines) - MOST_LISTED
    return lines if rest <= 0 else [*lines[:MOST_LISTED], f"… and {rest} more."]
