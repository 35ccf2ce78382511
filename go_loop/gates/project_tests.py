"""Choosing a run's test commands, and running them against the baseline."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from go_loop.engine.evidence import SuiteResult
from go_loop.engine.paths import moved
from go_loop.engine.run import ProjectCheck, Run, Suite
from go_loop.gates.project_checks import run_project_checks
from go_loop.system.shell import Shell
from go_loop.testing.baseline import Baseline, load_baseline
from go_loop.testing.discovery import discover, discover_checks
from go_loop.testing.runners.registry import without_fail_fast
from go_loop.testing.suite import run_suite
from go_loop.testing.verdict import Leniency


class TestRun(NamedTuple):
    result: SuiteResult
    suite: Suite  # With any commands that were discovered just now.
    lacks_tests: bool = True
    baseline: Baseline | None = None  # For the next step, if this one passes.


def choose_suite(run: Run, verify_was_named: bool) -> Suite:
    plan, verify = run.plan, run.settings.verify
    test_criteria = [criterion.cmd for criterion in plan.criteria if criterion.kind == "tests_pass"]
    wants_tests = plan.has_stories or run.settings.tests or "" in test_criteria
    if not verify_was_named and not plan.needs_promise:
        verify = (plan.verify or verify) if wants_tests else []
    if wants_tests and not verify and not run.settings.no_tests:
        suite = discover_suite(run, Path(run.tree))
        return replace(suite, project_checks=suite.project_checks or _find_checks(run, suite))
    return Suite([*verify, *filter(None, test_criteria)], run.folder, pinned=True)


def discover_suite(run: Run, tree: Path) -> Suite:
    tree = tree.resolve()  # As `discover` does.
    start = Path(moved(run, run.folder, str(tree)))
    commands, folder = discover(start, tree) or ([], start)
    left_out = [check.command for check in run.suite.checks_with("left_out")]
    return Suite(
        [command for command in commands if command not in left_out],
        str(Path(run.root, folder.relative_to(tree))),
        project_checks=run.suite.project_checks,
    )


def _find_checks(run: Run, suite: Suite) -> list[ProjectCheck]:
    tree = Path(run.tree).resolve()
    start = Path(moved(run, suite.folder, str(tree)))
    commands, folder = discover_checks(start, tree) or ([], start)
    in_root = str(Path(run.root, folder.relative_to(tree)))
    # A check that is the whole suite has to pass, however it starts.
    return [ProjectCheck(command, in_root) for command in commands if [command] != suite.commands]


def suite_in(run: Run, tree: Path) -> Suite:
    return run.suite if run.suite.pinned else discover_suite(run, tree)


def run_tests(run: Run, tree: Path, shell: Shell, baseline: Path | None) -> TestRun:
    if not run.has_tests_to_guard:
        return TestRun(SuiteResult(no_tests=True), run.suite)
    suite = suite_in(run, tree)
    commands, tolerant = suite.commands, run.settings.allow_known_failures
    if tolerant:  # Otherwise a known failure would keep all later tests from running.
        commands = [without_fail_fast(each) for each in commands]
    before = load_baseline(baseline) if baseline and baseline.exists() else None
    result, after = run_suite(
        commands,
        Path(moved(run, suite.folder, str(tree))),
        tree,
        shell,
        before,
        Leniency(known_failures=tolerant, no_tests=not run.plan.needs_promise),
        is_partial=bool(run.other_checks),
        junit=run.settings.junit,
        other_checks=dict.fromkeys(run.other_checks, Path(moved(run, run.folder, str(tree)))),
    )
    lacks_tests = result.no_tests
    if lacks_tests and suite.pinned and commands:
        # The person chose these commands. A build is then as good as tests, and a task needs none.
        saw_runner = any(c.tests is not None or "test" in c.name for c in result.checks)
        lacks_tests = saw_runner and not run.plan.needs_promise
        if not lacks_tests:
            result.review.append(
                "no tests ran" if saw_runner else "no tests ran: the check is no test runner"
            )
    is_green = all(check.passed for check in result.checks)
    if result.failing or (is_green and not lacks_tests):
        suite = replace(suite, pinned=True)
    if tolerant and (is_green or not before):
        suite = replace(suite, known_failures=result.failing)
    run_project_checks(run, suite, tree, shell, result, before, after)
    return TestRun(result, suite, lacks_tests, after)
