"""A story's own `verify` commands pass. So do those of --verify-final, at the last claim."""

from pathlib import Path

from go_loop.engine.evidence import Check
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.text import tagged
from go_loop.engine.verdict import UNTESTED, Description, Gap, GateResult
from go_loop.gates.gate import Claim, Gate
from go_loop.gates.workbench import Workbench


class CommandsGate(Gate):
    def describe(self, run: Run, steps: list[Step]) -> Description:
        lines = []
        commands = []
        for step in steps:
            for command in step.verify:
                lines.append(f"Check for story {tagged(step.id)}: {command} (in {run.folder})")
                commands.append(command)
        return Description(lines, commands=commands)

    def check(self, claim: Claim) -> GateResult:
        run = claim.run
        tests = claim.bench.tests
        in_suite = tests.suite.commands if tests.suite.folder == run.folder else []
        commands = [command for command in self.commands(claim) if command not in in_suite]
        result = _run_all(claim.bench, commands)
        saw_tests = not tests.lacks_tests or any(check.tests for check in result.checks)
        if claim.step.verify and not (saw_tests or result.gaps or run.settings.no_tests):
            remark = "no tests were seen to run, only the story's own verify"
            return result._replace(to_check=[remark])
        return result

    def commands(self, claim: Claim) -> list[str]:
        return claim.step.verify


class WorkerCommandsGate(CommandsGate):
    """The stories that landed while a worker did this one have not yet been tried with it."""

    def commands(self, claim: Claim) -> list[str]:
        run = claim.run
        with_commands = [step for step in run.having("passed") if step.verify]
        if not with_commands:
            return claim.step.verify
        from go_loop.git.story_diff import commits_after

        merged_in = commits_after(Path(run.root), claim.progress.start.base)
        commands = list(claim.step.verify)
        for step in with_commands:
            if any(commit.sha in merged_in for commit in run.steps[step.id].result.commits):
                commands += step.verify
        return commands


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
    gaps = []
    checks: list[Check] = []
    flaky = []
    for command in dict.fromkeys(commands):
        check, its_flaky_tests = bench.run_command(command)
        checks.append(check)
        flaky += its_flaky_tests
        if not check.passed:
            gaps.append(Gap(check.failure))
        elif check.tests == 0 and not bench.run.settings.no_tests:
            text = f"`{command}` found no tests. Add those that it is meant to run."
            gaps.append(Gap(text, UNTESTED))
    return GateResult(gaps=gaps, checks=checks, to_check=flaky)
