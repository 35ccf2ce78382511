"""A run's tests: which commands they are, and the baseline that they are held to."""

from pathlib import Path

from go_loop.engine.evidence import SuiteResult
from go_loop.engine.paths import moved
from go_loop.engine.run import Run, Suite
from go_loop.engine.text import some
from go_loop.runs.transaction import edit_as_holder
from go_loop.store.records import Records
from go_loop.system.shell import Shell
from go_loop.system.snapshot import snapshot
from go_loop.system.stopping import Stop
from go_loop.system.uncommitted import noting_products
from go_loop.testing.baseline import Baseline, load_baseline, save_baseline
from go_loop.testing.discovery import discover
from go_loop.testing.suite import run_suite
from go_loop.testing.verdict import CUT_SHORT, Leniency

_NO_FAIL_FAST = {c: f"{c} --no-fail-fast" for c in ("cargo test", "cargo test --workspace")}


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


def shell_for(records: Records, run: Run, stop: Stop) -> Shell:
    return Shell(records.folder(run.id) / "checks", run.settings.verify_timeout, stop)


def run_tests(
    records: Records, run: Run, tree: str, shell: Shell
) -> tuple[SuiteResult, Baseline | None]:
    """Run the suite against the baseline. The first result becomes the baseline."""
    if not run.suite.pinned:
        _look_for_tests(run, tree)
    elif not run.has_tests_to_guard:
        return SuiteResult(no_tests=True), None
    path = records.baseline(run.id)
    before = load_baseline(path) if path.exists() else None
    folder = Path(moved(run, run.suite.folder, tree))
    commands, tolerant = run.suite.commands, run.settings.allow_known_failures
    if tolerant:  # or a known failure would keep all later tests from running
        commands = [_NO_FAIL_FAST.get(each, each) for each in commands]
    result, after = run_suite(
        commands,
        folder,
        Path(tree),
        shell,
        before,
        Leniency(tolerant, run.plan.mode != "generic"),
        run.has_other_checks,
    )
    if run.suite.pinned and run.suite.commands:
        _take_at_face_value(run, result)
    if result.failing or (not result.no_tests and all(check.passed for check in result.checks)):
        run.suite.pinned = True
    if before is None:
        save_baseline(path, after)
    return result, after


def _take_at_face_value(run: Run, result: SuiteResult) -> None:
    """Commands that the person chose: a build is as good as tests, and a task has no "not yet"."""
    is_task = run.plan.mode == "generic"
    saw_runner = any(check.tests is not None or "test" in check.name for check in result.checks)
    if result.no_tests and (is_task or not saw_runner):
        result.no_tests = False
        result.review.append("no tests ran" + ": the check is no test runner" * (not saw_runner))


def take_baseline(records: Records, mine: Run, stop: Stop) -> None:
    if not records.lacks_baseline(mine):
        return
    with noting_products(mine, Path(mine.tree), snapshot(Path(mine.tree))):
        result, _ = run_tests(records, mine, mine.tree, shell_for(records, mine, stop))
    with edit_as_holder(records, mine) as run:
        run.suite, run.produced = mine.suite, mine.produced
        run.tell("baseline", _in_words(run, result))


def _in_words(run: Run, result: SuiteResult) -> str:
    red = [f"{check.name} {check.outcome}" for check in result.checks if not check.passed]
    if not red and not result.failing:
        return "Baseline taken: " + ("no tests yet." if result.no_tests else "the checks pass.")
    text = f"Baseline taken: the suite is red at the start ({some(result.failing or red, 10)})."
    if any(check.timed_out for check in result.checks):
        return f"{text} Raise --verify-timeout if it needs longer."
    if not result.failing:
        return f"{text} It must pass before anything is done."
    if run.settings.allow_known_failures and result.cut_short:
        return f"{text} {CUT_SHORT}"
    if run.settings.allow_known_failures:
        return f"{text} Exactly these failures are tolerated."
    return f"{text} The agent must mend that, unless you give --allow-known-failures."
