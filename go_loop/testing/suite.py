"""Running the test commands and comparing them with the baseline."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from go_loop.engine.evidence import Check, SuiteResult
from go_loop.engine.text import first_lines, some
from go_loop.system.shell import Shell
from go_loop.testing.baseline import Baseline, CommandRun, ReportedTest
from go_loop.testing.integrity.compare import compare, is_opaque
from go_loop.testing.integrity.programs import emptied_programs, read_programs
from go_loop.testing.runners.observe import observe
from go_loop.testing.scripts import may_run_tests, steps_of
from go_loop.testing.sources import is_in_use, read_files, read_sources
from go_loop.testing.verdict import Leniency, explained, tolerated, verdict

MOST_WEAKENED = 50  # sentences
MOST_REVIEWED = 12


def run_suite(
    commands: list[str],
    folder: Path,
    root: Path,
    shell: Shell,
    before: Baseline | None,
    allowed: Leniency,
    is_partial: bool = False,
    junit: Sequence[str] = (),
    other_checks: Mapping[str, Path] | None = None,
) -> tuple[SuiteResult, Baseline]:
    """Run every command. Returns the verdict, and the baseline for the next step.

    With `is_partial`, other checks may run tests that these commands do not. `other_checks`
    holds their commands and folders: they are not run here, but their scripts are guarded.
    `junit` holds globs of the JUnit XML that the commands write.
    """
    root = root.resolve()
    result = SuiteResult()
    now = Baseline(sources=read_sources(root))
    known = Counter(test for run in (before or Baseline()).runs for test in run.failing)
    for command in commands:
        if before:
            check, run, flaky = observe_with_rerun(
                command, folder, root, shell, now.sources, known, junit
            )
            result.review += flaky
        else:
            check, run = observe(command, folder, root, shell, now.sources, junit)
        check = explained(verdict(check, run, known, allowed), run, known)
        if check.passed and run.failing and allowed.known_failures:
            result.remarks += tolerated(run)
        if check.passed and is_opaque(run):
            result.remarks.append(
                f"`{command}` gives no per-test results, so only its totals, its script "
                "and the test sources are compared."
            )
        result.checks.append(check)
        now.runs.append(run)
    if junit and not now.outcomes:
        result.remarks.append(f"No JUnit XML with results was written at {some(list(junit))}.")
    _read_scripts(now, folder, root, other_checks or {})
    named = {outcome.file for run in now.runs for outcome in run.outcomes}
    now.sources |= read_files(root, named - now.sources.keys())
    result.failing = list(dict.fromkeys(test.label for run in now.runs for test in run.failing))
    result.no_tests = all(_ran_no_tests(run) for run in now.runs)
    result.cut_short = any(run.failing and run.cut_short for run in now.runs)
    if before:
        passed = [check.passed for check in result.checks]
        result.weakened, changes = compare(
            before, now, passed, is_partial, cache(partial(is_in_use, root))
        )
        result.weakened[:0] = emptied_programs(before.programs, root)
        result.review += changes
    result.weakened = first_lines(result.weakened, MOST_WEAKENED)
    result.review = first_lines(result.review, MOST_REVIEWED)
    return result, now


def _read_scripts(now: Baseline, folder: Path, root: Path, others: Mapping[str, Path]) -> None:
    now.other_checks = {command: steps_of(command, place) for command, place in others.items()}
    for command, steps in now.other_checks.items():
        now.programs |= read_programs(steps, others[command], root)
    for run in filter(is_opaque, now.runs):
        now.programs |= read_programs(run.steps, folder, root)


def observe_with_rerun(
    command: str,
    folder: Path,
    root: Path,
    shell: Shell,
    sources: Mapping[str, str],
    known: Counter[ReportedTest],
    junit: Sequence[str] = (),
) -> tuple[Check, CommandRun, list[str]]:
    """Give newly failing tests a second try, and name those that then pass as flaky."""
    check, run = observe(command, folder, root, shell, sources, junit)
    suspects = [test for test in Counter(run.failing) - known if test.name]
    if not suspects or run.succeeded or shell.seconds_left() <= check.seconds:
        return check, run, []
    second_check, rerun = observe(command, folder, root, shell, sources, junit)
    if second_check.timed_out:
        return check, run, []
    passed = set(rerun.outcomes) - {test._replace(status="passed") for test in rerun.failing}
    flaky = [
        f"{test.label} is flaky: it failed, then passed on the same files."
        for test in suspects
        if test._replace(status="passed") in passed
    ]
    return second_check, rerun, flaky


def _ran_no_tests(run: CommandRun) -> bool:
    if run.counts:
        return run.succeeded and not any(run.counts.values())
    return not may_run_tests(run.command, run.steps)
