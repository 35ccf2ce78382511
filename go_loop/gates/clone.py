"""A fresh clone would have all the work that made the checks pass."""

from go_loop.engine.verdict import GateResult
from go_loop.gates.gate import Claim, Gate


class CloneGate(Gate):
    stage = "last"

    def check(self, claim: Claim) -> GateResult:
        if not claim.claimed:
            return GateResult()
        from go_loop.gates.clone_check.missing_files import judge_missing_files
        from go_loop.gates.clone_check.repositories import judge_repositories

        return judge_repositories(claim).merged(judge_missing_files(claim))
