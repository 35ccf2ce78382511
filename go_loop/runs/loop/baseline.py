"""Running the tests before any work is done, to have something to compare with."""

from dataclasses import replace
from pathlib import Path

from go_loop.checkouts.worktrees import setup_hint
from go_loop.engine import events
from go_loop.engine.errors import Refusal
from go_loop.engine.events import Event
from go_loop.engine.run import Run
from go_loop.engine.text import some
from go_loop.gates.project_tests import TestRun
from go_loop.gates.workbench import Workbench
from go_loop.runs.handle import RunHandle
from go_loop.runs.loop.check_trial import Trial
from go_loop.runs.requirements import has_project, missing_tool
from go_loop.system.stopping import Stop
from go_loop.testing.baseline import Baseline, save_baseline
from go_loop.testing.runners.registry import missing_program
from go_loop.testing.verdict import CUT_SHORT

FIRST_WORKER = {"GO_LOOP_WORKER": "1"}


def take_baseline(handle: RunHandle, tree: Path, stop: Stop) -> None:
    run = handle.run
    handle.announce(events.baseline_started())
    trial = Trial(run, handle.folder / "checks", stop)
    bench = _quiet_bench(handle, tree, stop)
    bench.run = replace(run, suite=trial.in_scratch_copies(bench.tree, bench.env))
    tests = trial.confirmed_by(bench.tests)
    produced = bench.produced()
    is_fresh_worktree = str(tree) not in (run.home, run.tree) or run.has_own_worktree
    if is_fresh_worktree and _failures(tests):
        _refuse_if_better_at_home(_quiet_bench(handle, Path(run.home), stop), tests)
    _refuse_missing_tools(run, tests)
    save_baseline(handle.baseline, tests.baseline or Baseline())
    with handle.edit_as_holder() as stored:
        stored.suite = tests.suite
        stored.uncommitted.produced = produced
        stored.events.append(events.notice("baseline", _in_words(run, tests)))
        for sentence in trial.in_words():
            stored.events.append(events.notice("baseline", sentence))


def _quiet_bench(handle: RunHandle, tree: Path, stop: Stop) -> Workbench:
    run = handle.run

    def announce(event: Event) -> None:
        # The single checks are not shown, since one line on the baseline follows.
        if event["kind"] == "check_started":
            handle.announce(event)

    env = FIRST_WORKER if run.settings.jobs > 1 else {}
    return Workbench(run, tree, handle.folder / "checks", stop, None, announce, env)


def _failures(tests: TestRun) -> set[object]:
    """What failed. Commands are compared by position, since each tree may have found its own."""
    red = [position for position, check in enumerate(tests.result.checks) if not check.passed]
    return {*red, *tests.result.failing}


def _refuse_if_better_at_home(at_home: Workbench, in_worktree: TestRun) -> None:
    if _failures(in_worktree) - _failures(at_home.tests):
        failure = next((c.failure for c in in_worktree.result.checks if not c.passed), "")
        raise Refusal(
            "The checks pass in your own tree, but not in a fresh worktree, which has only what is "
            f"committed. Try again with {setup_hint(at_home.folder, at_home.tree)}, or name the "
            f"git-ignored files that they need in .worktreeinclude.\n{failure[-1000:]}"
        )


def _refuse_missing_tools(run: Run, tests: TestRun) -> None:
    for check in tests.result.checks:
        if check.passed or check.tests:
            continue
        missing = missing_program(check.output)
        if missing and has_project(Path(run.suite.folder), Path(run.root)):
            raise Refusal(missing_tool(check.name, missing))


def _in_words(run: Run, tests: TestRun) -> str:
    result = tests.result
    red = [f"{check.name} {check.outcome}" for check in result.checks if not check.passed]
    if not red and not result.failing:
        return "Baseline taken: " + ("no tests yet." if tests.lacks_tests else "the checks pass.")
    text = f"Baseline taken: the suite is red at the start ({some(result.failing or red, 10)})."
    if any(check.timed_out for check in result.checks):
        return f"{text} Raise --verify-timeout if it needs longer."
    if not result.failing:
        return f"{text} No work counts as done until it passes."
    if run.settings.allow_known_failures and result.cut_short:
        return f"{text} {CUT_SHORT}"
    if run.settings.allow_known_failures:
        return f"{text} These tests may go on failing, but no others."
    return f"{text} The agent must fix that, unless you give --allow-known-failures."
