"""The story leaves nothing uncommitted."""

from go_loop.engine.text import some
from go_loop.engine.verdict import Gap, GateResult
from go_loop.gates.gate import Claim, Gate


class CleanTreeGate(Gate):
    stage = "turn"

    def check(self, claim: Claim) -> GateResult:
        names = some(claim.bench.leftovers(claim.progress)) if claim.run.plan.has_stories else ""
        if not names:
            return GateResult()
        text = (
            f"These changes are not committed: {names}. Commit your work; delete or git-ignore "
            "what your own test runs wrote."
        )
        # Only commits leave a worker's worktree, so there it cannot be waived.
        label = "" if claim.progress.worktree.path else f"left uncommitted: {names}"
        return GateResult(gaps=[Gap(text, label)])
