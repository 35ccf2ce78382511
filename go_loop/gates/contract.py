"""The plan is as it began, and the stories that passed are still done."""

from go_loop.engine.text import some, tagged
from go_loop.engine.verdict import Gap, GateResult
from go_loop.gates.gate import Claim, Gate


class ContractGate(Gate):
    stage = "turn"
    objects = True

    def check(self, claim: Claim) -> GateResult:
        return GateResult([Gap(text) for text in claim.objections])


class PassedStoriesGate(Gate):
    """A worker does not have this one, since its copy of the plan is older than their marks."""

    stage = "turn"
    objects = True

    def check(self, claim: Claim) -> GateResult:
        undone = list(claim.undone)
        if not claim.objections:  # Missing marks mean nothing if the plan cannot be read.
            passed = claim.run.having("passed")
            undone += [step.id for step in passed if step.id not in claim.marked]
        if not undone:
            return GateResult()
        names = some([tagged(step_id) for step_id in dict.fromkeys(undone)])
        text = (
            f"These stories passed earlier, but their flag or their work is gone: {names}. Bring "
            "back what you removed. If it was not you, say that you are blocked: the person can "
            "settle it with `go-loop accept` or `go-loop skip`."
        )
        return GateResult([Gap(text)])
