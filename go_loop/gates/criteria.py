"""Each success criterion of a goal holds."""

from go_loop.engine.evidence import Check
from go_loop.engine.plan import Criterion, Step
from go_loop.engine.run import Run
from go_loop.engine.verdict import Description, Gap, GateResult
from go_loop.gates.gate import Claim, Gate
from go_loop.gates.workbench import Workbench


class CriteriaGate(Gate):
    def describe(self, run: Run, steps: list[Step]) -> Description:
        criteria = run.plan.criteria
        return Description(
            [
                f"Check: {c.describe()} (in {run.folder})"
                for c in criteria
                if c.kind != "tests_pass"
            ],
            commands=[criterion.cmd for criterion in criteria if criterion.cmd],
        )

    def check(self, claim: Claim) -> GateResult:
        checks = [c for each in claim.run.plan.criteria if (c := _try(each, claim.bench))]
        return GateResult(gaps=[Gap(c.failure) for c in checks if not c.passed], checks=checks)


def _try(criterion: Criterion, bench: Workbench) -> Check | None:
    """Check one criterion. Returns None if the suite's gate has already covered it."""
    if criterion.kind != "tests_pass":
        return bench.probe(criterion)
    tests = bench.tests
    if criterion.cmd and criterion.cmd not in tests.suite.commands:
        return bench.run_command(criterion.cmd)[0]
    own_found_none = any(c.name == criterion.cmd and c.tests == 0 for c in tests.result.checks)
    if tests.lacks_tests or own_found_none:
        return Check(criterion.describe(), passed=False, output="No tests were found.")
    return None
