"""Running the test commands and judging them against the baseline."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from go_loop.checks.shell import Shell
from go_loop.checks.suite.baseline import Baseline, CommandRun, Outcome
from go_loop.checks.suite.compare import compare, is_opaque
from go_loop.checks.suite.observe import observe
from go_loop.checks.suite.scripts import may_run_tests
from go_loop.checks.suite.sources import read_files, read_sources
from go_loop.engine.evidence import Check, SuiteResult

MOST_LISTED = 20


def run_suite(
    commands: list[str],
    folder: Path,
    root: Path,
    shell: Shell,
    before: Baseline | None,
    allow_known_failures: bool = False,
) -> tuple[SuiteResult, Baseline]:
    """Run every command. Returns the verdict, and the baseline for the next step."""
    root = root.resolve()
    result, now = SuiteResult(), Baseline(sources=read_sources(root))
    known = Counter(test for run in (before or Baseline()).runs for test in run.failing)
    for command in commands:
        check, run = observe(command, folder, root, shell, now.sources)
        suspects = [test for test in Counter(run.failing) - known if test.name]
        if before and suspects and not check.passed and shell.seconds_left() > check.seconds:
            again = observe(command, folder, root, shell, now.sources)
            if not again[0].timed_out:
                check, run = again
                result.review += _flaky(suspects, run)
        if before:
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
    if before:
        result.weakened, changes = compare(before, now, [c.passed for c in result.checks])
        result.review += changes
    result.weakened, result.review = _bounded(result.weakened), _bounded(result.review)
    return result, now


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
    if not run.failing or check.timed_out:
        return
    if new := Counter(run.failing) - known:
        hidden = "The command exited 0, but these failed" if check.passed else "Newly failing"
        check.passed, check.output = False, f"{check.output}\n\n{hidden}: {_names(new)}"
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
