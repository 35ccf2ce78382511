"""Running one command, and gathering the results of the test runners that it starts."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from go_loop.engine.evidence import Check
from go_loop.system.shell import Shell
from go_loop.testing.baseline import JUNIT, MOST_RESULTS, CommandRun, ReportedTest, bounded
from go_loop.testing.languages.tokens import name_parts
from go_loop.testing.runners.junit_xml import JUnitFiles, junit_outcomes
from go_loop.testing.runners.log import ResultLines, useful_end
from go_loop.testing.runners.registry import RUNNERS
from go_loop.testing.runners.reports import read_reports
from go_loop.testing.runners.summaries import ends_with_runner, found_none, summarize
from go_loop.testing.scripts import steps_of


def observe(
    command: str,
    folder: Path,
    root: Path,
    shell: Shell,
    sources: Mapping[str, str],
    junit: Sequence[str] = (),
) -> tuple[Check, CommandRun]:
    """`junit` holds globs, relative to the folder, of the JUnit XML that the command may write."""
    steps = steps_of(command, folder)
    usual_reports = [glob for runner in RUNNERS for glob in runner.junit_reports(steps)]
    junit_files = JUnitFiles([*junit, *usual_reports], folder)
    shell.temp.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=shell.temp, ignore_cleanup_errors=True) as name:
        hooks = Path(name).resolve()
        lines = ResultLines(hooks)
        env: dict[str, str] = {}
        hooked = command
        for runner in RUNNERS:
            env |= runner.install_hooks(hooks, root, shell.env)
            hooked = runner.keep_hooks(hooked)
        check = shell.run(hooked, folder, env, command, lines.add)
        printed = [runner.results(lines, sources) for runner in RUNNERS]
        outcomes = merge([*read_reports(hooks, root), *printed])
        summary = summarize(lines, steps)
    reports = (junit_outcomes(file, folder, root) for file in junit_files.fresh())
    outcomes += _not_yet_seen(merge(reports, are_reruns=False), outcomes)
    check.output = useful_end(check) or check.output
    counts = _counts(summary.totals, outcomes)
    is_empty = not any(counts.values()) and found_none(check) and ends_with_runner(steps)
    if is_empty and not counts:
        counts = {"unknown": 0}
    check.tests = sum(counts.values()) if counts else None
    succeeded = check.passed or is_empty
    return check, CommandRun(command, succeeded, outcomes, counts, steps, summary.stopped_early)


def merge(reports: Iterable[Iterable[ReportedTest]], are_reruns: bool = True) -> list[ReportedTest]:
    """A name repeated within a report is another test; in a later report it may be a second run.

    Past the limit there are no per-test results, since a part of them would make tests seem gone.
    """
    merged: dict[tuple[str, str, int], ReportedTest] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for report in reports:
        if are_reruns:
            seen.clear()
        for outcome in report:
            outcome = ReportedTest(*map(bounded, outcome))
            seen[outcome.file, outcome.name] += 1
            key = (outcome.file, outcome.name, seen[outcome.file, outcome.name])
            if outcome.ran or key not in merged:
                merged[key] = outcome
            if len(merged) > MOST_RESULTS:
                return []
    return list(merged.values())


def _not_yet_seen(from_junit: list[ReportedTest], seen: list[ReportedTest]) -> list[ReportedTest]:
    """A runner that go-loop watches may write JUnit XML as well, and its tests count once."""
    if not from_junit:
        return []
    known = set()
    for test in seen:
        known.add(_key(test.name, test.status))
        known.add(_key(_own_name(test.name), test.status))
    return [test for test in from_junit if _key(_own_name(test.name), test.status) not in known]


def _key(name: str, status: str) -> tuple[object, ...]:
    return (status == "failed", *name_parts(name))


def _own_name(name: str) -> str:
    return name.rpartition(" > ")[2].rpartition("::")[2]


def _counts(totals: dict[str, int], outcomes: list[ReportedTest]) -> dict[str, int]:
    """How many tests ran in each language: by the results or, without any, by the totals."""
    named = {outcome.language: 0 for outcome in outcomes}
    ran = Counter(outcome.language for outcome in outcomes if outcome.ran)
    if JUNIT in named:  # The totals may be those of the same tests.
        return {**named, **ran}
    return {**totals, **named, **ran}
