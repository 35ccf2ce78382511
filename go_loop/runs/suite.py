"""A run's tests: which commands they are, and the baseline that they are held to."""

from pathlib import Path

from go_loop.checks.discovery import discover
from go_loop.checks.leftovers import noting_products
from go_loop.checks.shell import Shell
from go_loop.checks.snapshot import snapshot
from go_loop.checks.suite.baseline import Baseline, load_baseline, save_baseline
from go_loop.checks.suite.runner import run_suite
from go_loop.engine.evidence import SuiteResult
from go_loop.engine.gaps import outcome
from go_loop.engine.paths import moved
from go_loop.engine.run import Run, Suite
from go_loop.engine.text import some
from go_loop.runs.transaction import edit_held
from go_loop.runs.waiting import Stop
from go_loop.store.records import Records


def choose_suite(run: Run, verify_was_named: bool) -> None:
    plan, verify = run.plan, run.settings.verify
    test_criteria = [criterion.cmd for criterion in plan.criteria if criterion.kind == "tests_pass"]
    wants_tests = plan.mode == "prd" or "" in test_criteria
    if not verify_was_named and plan.mode != "generic":
        verify = (plan.verify or verify) if wants_tests else []
    if wants_tests and not verify and not run.settings.no_tests:
        run.suite = Suite(folder=run.folder)
        _look_for_tests(run, run.tree)
    else:
        run.suite = Suite([*verify, *filter(None, test_criteria)], run.folder, pinned=True)


def _look_for_tests(run: Run, tree: str) -> None:
    found = discover(Path(moved(run, run.folder, tree)), Path(tree))
    commands, folder = found or ([], Path(moved(run, run.folder, tree)))
    run.suite = Suite(commands, str(Path(run.root, folder.relative_to(tree))))


def baseline_file(records: Records, run: Run) -> Path:
    return records.folder(run.id) / "baseline.json"


def shell_for(records: Records, run: Run, stop: Stop) -> Shell:
    return Shell(records.folder(run.id) / "checks", run.settings.verify_timeout, stop)


def run_tests(
    records: Records, run: Run, tree: str, shell: Shell
) -> tuple[SuiteResult, Baseline | None]:
    """Run the suite against the baseline. The first result becomes the baseline."""
    if not run.suite.pinned:
        _look_for_tests(run, tree)
    elif not run.suite.commands:
        return SuiteResult(no_tests=True), None
    path = baseline_file(records, run)
    before = load_baseline(path) if path.exists() else None
    folder = Path(moved(run, run.suite.folder, tree))
    tolerant = run.settings.allow_known_failures
    result, after = run_suite(run.suite.commands, folder, Path(tree), shell, before, tolerant)
    saw_runner = any(each.counts or "test" in each.command for each in after.runs)
    if run.suite.pinned and result.no_tests and not saw_runner:  # a build, by the person's choice
        result.no_tests = False
        result.review.append("no tests ran: the check is no test runner")
    if result.failing or (not result.no_tests and all(check.passed for check in result.checks)):
        run.suite.pinned = True
    if before is None:
        save_baseline(path, after)
    return result, after


def take_baseline(records: Records, mine: Run, stop: Stop) -> None:
    """A goal needs none: its criteria are checked before the first round."""
    nothing_to_run = mine.suite.pinned and not mine.suite.commands
    if nothing_to_run or mine.plan.mode == "goal" or baseline_file(records, mine).exists():
        return
    with noting_products(mine, Path(mine.tree), snapshot(Path(mine.tree))):
        result, _ = run_tests(records, mine, mine.tree, shell_for(records, mine, stop))
    with edit_held(records, mine) as run:
        run.suite, run.produced = mine.suite, mine.produced
        run.tell("baseline", _in_words(run, result))


def _in_words(run: Run, result: SuiteResult) -> str:
    red = [f"{check.name} {outcome(check)}" for check in result.checks if not check.passed]
    if not red and not result.failing:
        return "Baseline taken: " + ("no tests yet." if result.no_tests else "the checks pass.")
    text = f"Baseline taken: the suite is red at the start ({some(result.failing or red, 10)})."
    if any(check.timed_out for check in result.checks):
        return f"{text} Raise --verify-timeout if it needs longer."
    if not result.failing:
        return f"{text} It must pass before anything is done."
    if run.settings.allow_known_failures:
        return f"{text} Exactly these failures are tolerated."
    return f"{text} The agent must mend that, unless you give --allow-known-failures."
