"""Comparing a run of the suite with the baseline: command by command, then test by test."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from go_loop.engine.text import counted
from go_loop.testing.baseline import JUNIT, Baseline, CommandRun, ReportedTest
from go_loop.testing.integrity.changes import Changes
from go_loop.testing.integrity.findings import IntegrityFinding, sentences
from go_loop.testing.scripts import lost_steps, may_run_tests


def compare(
    before: Baseline,
    now: Baseline,
    passed: list[bool],
    is_partial: bool = False,
    is_in_use: Callable[[str], bool] = lambda name: True,
) -> tuple[list[str], list[str]]:
    """What was weakened, and what the person should look at.

    `is_in_use` tells whether the project's source still has a name.
    """
    # A command that failed may have stopped early, and one that was dropped has no results, so
    # their tests are judged by the sources alone.
    finished = {run.command: run for run, ok in zip(now.runs, passed, strict=True) if ok}
    pairs = [(run, finished[run.command]) for run in before.runs if run.command in finished]
    comparable = [old for old, _ in pairs] if now.runs else before.runs
    unnamed = {language for run in now.runs for language in _only_counted(run)}
    expected = [test for test in _outcomes(comparable) if test.language not in unnamed]
    # Only a green run with per-test results tells which tests in the sources are part of the suite.
    all_named = bool(before.outcomes) and all(
        run.succeeded and not is_opaque(run) and JUNIT not in run.counts for run in before.runs
    )
    changes = Changes(before, now, expected, all_named and not is_partial, is_in_use)
    weakened = [*_fallen_totals(comparable, now.runs), *sentences(changes.weakened, most_apart=10)]
    review = sentences([*changes.review, *_new_but_not_run(before, now)], most_apart=1)
    for old, new in pairs:
        # With no totals to go by, the text of the script is all the evidence there is.
        script_only = is_opaque(old) and not any((*old.counts.values(), *new.counts.values()))
        lost = _lost_steps(old.command, old.steps, new.steps, by_arguments=script_only)
        if script_only:
            weakened += lost
        else:
            review += lost
    for command, steps in now.other_checks.items():
        weakened += _lost_steps(command, before.other_checks.get(command, []), steps, True)
    review += [f"{file} changed, but could not be parsed." for file in sorted(changes.unreadable)]
    return weakened, review


def _lost_steps(command: str, old: list[str], new: list[str], by_arguments: bool) -> list[str]:
    lost = lost_steps(old, new, by_arguments)
    return [f"`{command}` no longer runs `{step[:100]}` as it did." for step in lost]


def _new_but_not_run(before: Baseline, now: Baseline) -> Iterator[IntegrityFinding]:
    """New tests and new rows of a test that do not run, apart from those of a skipped file."""
    names = {test.name for test in before.outcomes}
    tests = {_without_row(test) for test in before.outcomes}
    skipped_files = {t.file for t in before.outcomes if not t.name and t.status == "skipped"}
    tests |= {_without_row(test) for test in now.outcomes if test.ran}
    for test in now.outcomes:
        if test.ran or not test.name or test.name in names or test.file in skipped_files:
            continue
        name = _without_row(test)
        is_row = name != test.name and name in tests
        what = f"has more cases that are {test.status}" if is_row else f"is new, and {test.status}"
        yield IntegrityFinding(f"{test.file}::{name}", what)


def _without_row(test: ReportedTest) -> str:
    """Its name without pytest's or JUnit's parameters, or Go's subtest."""
    if test.language == "JavaScript":
        return test.name
    return test.name.partition("/" if test.language == "Go" else "[")[0]


def is_opaque(run: CommandRun) -> bool:
    """Whether the command may have run tests for which we have no per-test results."""
    if run.counts:
        return bool(_only_counted(run))
    return may_run_tests(run.command, run.steps)


def _only_counted(run: CommandRun) -> set[str]:
    named = {outcome.language for outcome in run.outcomes}
    return {language for language, count in run.counts.items() if count and language not in named}


def _outcomes(runs: Iterable[CommandRun]) -> list[ReportedTest]:
    return [outcome for run in runs for outcome in run.outcomes]


def _totals(runs: Iterable[CommandRun]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for run in runs:
        totals += Counter(run.counts)
    return totals


def _fallen_totals(before: list[CommandRun], now: list[CommandRun]) -> Iterator[str]:
    """A lower total counts only if it is zero, or if there are no per-test results."""
    was = _totals(before)
    ran = _totals(now)
    unnamed = {language for run in (*before, *now) for language in _only_counted(run)}
    for language, count in was.items():
        if ran[JUNIT] and not was[JUNIT]:
            break  # JUnit XML now stands in for the totals.
        if not ran[language] or (language in unnamed and ran[language] < count):
            command = next(run.command for run in before if run.counts.get(language))
            tests = counted(count, "test" if language == JUNIT else f"{language} test")
            yield f"`{command}` ran {tests} before and now runs {ran[language] or 'none'}."
