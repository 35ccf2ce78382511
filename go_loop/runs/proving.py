"""The checks besides the suite: a story's own, a goal's criteria, the final ones."""

from collections import Counter
from pathlib import Path

from go_loop.engine.evidence import Check, SuiteResult
from go_loop.engine.facts import Facts
from go_loop.engine.paths import moved, tree_of
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.system.probes import check_criterion
from go_loop.system.shell import Shell
from go_loop.system.snapshot import snapshot
from go_loop.system.uncommitted import noting_products
from go_loop.testing.suite import observe_with_rerun


def own_checks(run: Run, step: Step, facts: Facts, shell: Shell) -> dict[str, list[Check]]:
    tree = tree_of(run, step)
    folder = Path(moved(run, run.folder, tree))
    if run.plan.mode == "goal":
        return {step.id: _criteria(run, facts, folder, shell)}
    claimed = [other for other in run.plan.steps if other.id in facts.commits]
    due = {other.id: other.verify for other in claimed}
    if run.steps[step.id].tree and step.id in due:
        due[step.id] = list(dict.fromkeys(step.verify + _of_stories_merged_in(run, step)))
    commands = dict.fromkeys(command for each in due.values() for command in each)
    in_suite = run.suite.commands if run.suite.folder == run.folder else []
    results = {
        command: _run(run, command, tree, shell, facts)
        for command in commands
        if command not in in_suite
    }
    return {id: [results[c] for c in each if c in results] for id, each in due.items()}


def _of_stories_merged_in(run: Run, step: Step) -> list[str]:
    """The commands of stories that landed while this one was being done, and never met it."""
    others = [other for other in run.having("passed") if other.verify]
    if not others:
        return []
    from go_loop.system.git import read  # a task's or a goal's claim needs no GitPython

    progress = run.steps[step.id]
    new = set(read(Path(progress.tree), "rev-list", f"{progress.base}..HEAD").split())
    return [
        command
        for other in others
        if any(commit.sha in new for commit in run.steps[other.id].commits)
        for command in other.verify
    ]


def _criteria(run: Run, facts: Facts, folder: Path, shell: Shell) -> list[Check]:
    checks = []
    for criterion in run.plan.criteria:
        if criterion.kind != "tests_pass":
            checks.append(check_criterion(criterion, folder, shell))
        elif criterion.cmd and criterion.cmd not in run.suite.commands:
            checks.append(shell.run(criterion.cmd, folder))
        elif facts.suite and _found_no_tests(criterion.cmd, facts.suite):
            checks.append(Check(criterion.describe(), passed=False, output="No tests were found."))
    return checks


def _found_no_tests(command: str, suite: SuiteResult) -> bool:
    return suite.no_tests or any(c.name == command and c.tests == 0 for c in suite.checks)


def final_checks(run: Run, tree: str, shell: Shell, facts: Facts) -> list[Check]:
    with noting_products(run, Path(tree), snapshot(Path(tree))):
        return [_run(run, command, tree, shell, facts) for command in run.settings.verify_final]


def _run(run: Run, command: str, tree: str, shell: Shell, facts: Facts) -> Check:
    review = facts.suite.review if facts.suite else []
    check, _, flaky = observe_with_rerun(
        command, Path(moved(run, run.folder, tree)), Path(tree).resolve(), shell, {}, Counter()
    )
    review += flaky
    return check
