"""The plan is as it began, and the stories that passed are still done."""

from go_loop.engine.text import some, tagged
from go_loop.engine.verdict import Gap, GateResult
from go_loop.gates.gate import Claim, Gate


class ContractGate(Gate):
    stage = "turn"

    def check(self, claim: Claim) -> GateResult:
        objections = [Gap(text) for text in claim.objections]
        undone = list(claim.undone)
        # Missing marks mean nothing if the plan is unreadable, or is a worker's older copy.
        if not claim.objections and not claim.progress.worktree.path:
            undone += [s.id for s in claim.run.having("passed") if s.id not in claim.marked]
        if not undone:
            return GateResult(objections)
        text = (
            "These stories passed earlier, but their flag or their work is gone: "
            f"{some(list(dict.fromkeys(map(tagged, undone))))}. Bring back what you removed. If it "
            "was not you, say that you are blocked: the person can settle it with `go-loop accept` "
            "or `go-loop skip`."
        )
        return GateResult([*objections, Gap(text)])
