"""The story is marked as done in the plan's file."""

from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.verdict import Description, Gap, GateResult
from go_loop.gates.gate import Claim, Gate


class MarkGate(Gate):
    stage = "turn"

    def describe(self, run: Run, steps: list[Step]) -> Description:
        if not run.plan.has_stories or not steps:
            return Description()
        from go_loop.plans.registry import source_of

        return Description(for_agent=[source_of(run.plan).how_to_mark(steps[0])])

    def check(self, claim: Claim) -> GateResult:
        if claim.claimed or not claim.run.plan.has_stories:
            return GateResult()
        flag = claim.step.flag
        return GateResult(gaps=[Gap(f'The story does not have "{flag.key}": {flag.done} yet.')])
