"""The project's tests and other checks pass, and none of them was weakened."""

import os
import shlex

from go_loop.engine.plan import Step
from go_loop.engine.run import ProjectCheck, Run
from go_loop.engine.text import some
from go_loop.engine.verdict import KNOWN_FAILURES, UNTESTED, WEAKENED, Description, Gap, GateResult
from go_loop.gates.gate import Claim, Gate


class SuiteGate(Gate):
    def __init__(self, needs_tests: bool = False) -> None:
        self._needs_tests = needs_tests

    def describe(self, run: Run, steps: list[Step]) -> Description:
        suite = run.suite
        lines = [f"Check: {command} (in {suite.folder})" for command in suite.commands]
        if not suite.pinned and not suite.commands:
            lines.append(
                "No tests yet: go-loop looks for them again at each claim. If there are some, "
                "give their command with --verify."
            )
        commands = list(suite.commands)
        for check in suite.project_checks:
            if check.command in suite.commands:
                continue
            if check.status == "counts":
                lines.append(f"Check: {check.command} (in {check.folder})")
                commands.append(_from_folder(suite.folder, check))
            elif check.status == "untried":
                lines.append(
                    "Check, if it passes at the start and rewrites no file: "
                    f"{check.command} (in {check.folder})"
                )
        return Description(lines, commands=commands)

    def check(self, claim: Claim) -> GateResult:
        run = claim.run
        tests = claim.bench.tests
        found = tests.result
        gaps = [Gap(check.failure) for check in found.checks if not check.passed]
        gaps += [Gap(text, WEAKENED) for text in found.weakened]
        wants_tests = self._needs_tests or run.settings.tests
        needs_tests = wants_tests and not (claim.step.verify or run.settings.no_tests)
        if needs_tests and tests.lacks_tests and not found.weakened:
            gaps.append(Gap("No tests were found to run. Add tests for your change.", UNTESTED))
        not_shown = [f"{KNOWN_FAILURES}: {some(found.failing, 5)}"] if found.failing else []
        return GateResult(
            gaps=gaps, checks=found.checks, not_shown=not_shown, to_check=found.review
        )


def _from_folder(folder: str, check: ProjectCheck) -> str:
    """The check's command as it is typed where the tests are run."""
    if check.folder == folder:
        return check.command
    return f"cd {shlex.quote(os.path.relpath(check.folder, folder))} && {check.command}"
