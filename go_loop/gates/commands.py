"""A story's own `verify` commands pass. So do those of --verify-final, at the last claim."""

from pathlib import Path

from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.text import tagged
from go_loop.engine.verdict import UNTESTED, Description, Gap, GateResult
from go_loop.gates.gate import Claim, Gate
from go_loop.gates.workbench import Workbench


class CommandsGate(Gate):
    def describe(self, run: Run, steps: list[Step]) -> Description:
        lines = [
            f"Check for story {tagged(step.id)}: {command} (in {run.folder})"
            for step in steps
            for command in step.verify
        ]
        return Description(lines, commands=[command for step in steps for command in step.verify])

    def check(self, claim: Claim) -> GateResult:
        run, tests = claim.run, claim.bench.tests
        in_suite = tests.suite.commands if tests.suite.folder == run.folder else []
        commands = [*claim.step.verify, *_of_stories_merged_in(claim)]
        result = _run_all(claim.bench, [command for command in commands if command not in in_suite])
        saw_tests = not tests.lacks_tests or any(check.tests for check in result.checks)
        if claim.step.verify and not (saw_tests or result.gaps or run.settings.no_tests):
            remark = "no tests were seen to run, only the story's own verify"
            return result._replace(review=[remark])
        return result


class FinalCommandsGate(Gate):
    stage = "last"

    def describe(self, run: Run, steps: list[Step]) -> Description:
        commands = run.settings.verify_final
        return Description([f"Final check: {command} (in {run.folder})" for command in commands])

    def check(self, claim: Claim) -> GateResult:
        return final_checks(claim.bench) if claim.finishes_plan else GateResult()


def final_checks(bench: Workbench) -> GateResult:
    return _run_all(bench, bench.run.settings.verify_final)


def _run_all(bench: Workbench, commands: list[str]) -> GateResult:
    gaps, checks, review = [], [], []
    for command in dict.fromkeys(commands):
        check, flaky = bench.run_command(command)
        checks.append(check)
        review += flaky
        if not check.passed:
            gaps.append(Gap(check.failure))
        elif check.tests == 0 and not bench.run.settings.no_tests:
            text = f"`{command}` found no tests. Add those that it is meant to run."
            gaps.append(Gap(text, UNTESTED))
    return GateResult(gaps=gaps, checks=checks, review=review)


def _of_stories_merged_in(claim: Claim) -> list[str]:
    """The `verify` of stories that landed while a worker did this one.

    They have not yet run on its changes.
    """
    run = claim.run
    if not claim.progress.worktree.path or not any(other.verify for other in run.having("passed")):
        return []
    from go_loop.git import repository as git

    base = claim.progress.start.base
    merged_in = set(git.read(Path(run.root), "rev-list", f"{base}..HEAD").split())
    return [
        command
        for other in run.having("passed")
        if any(commit.sha in merged_in for commit in run.steps[other.id].result.commits)
        for command in other.verify
    ]
