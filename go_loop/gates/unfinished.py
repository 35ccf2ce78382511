"""The person hears of each `TODO` and not-implemented error that a story adds to its source."""

from go_loop.engine.text import first_lines
from go_loop.engine.verdict import GateResult
from go_loop.gates.gate import Claim, Gate

MOST_LISTED = 5


class UnfinishedGate(Gate):
    stage = "last"

    def check(self, claim: Claim) -> GateResult:
        if not claim.commits:
            return GateResult()
        from go_loop.evidence.unfinished import unfinished_lines

        lines = [f"It may be unfinished at {line}" for line in unfinished_lines(claim.change)]
        return GateResult(to_check=first_lines(lines, MOST_LISTED))
