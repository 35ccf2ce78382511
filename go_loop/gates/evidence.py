"""Under --require-evidence, a story is proven or reviewed."""

from go_loop.engine.tags import defused
from go_loop.engine.verdict import Gap, GateResult
from go_loop.gates.gate import Claim, Gate
from go_loop.gates.proof import ProofGate
from go_loop.gates.review import needs_review


class EvidenceGate(Gate):
    stage = "last"

    def check(self, claim: Claim) -> GateResult:
        run, found = claim.run, claim.so_far
        has_evidence = found.is_proven or any(review.all_met for review in found.reviews)
        if has_evidence or not (run.settings.require_evidence and run.plan.has_stories):
            return GateResult()
        lines = [
            "The story is unproven, and this run requires evidence. Commit a test that fails "
            "without your change and passes with it.",
            *(proof.reason for proof in found.proofs),
            *(f"No review: {review.problem}" for review in found.reviews if review.problem),
            *(each.in_words() for review in found.reviews for each in review.having("unclear")),
        ]
        return GateResult(gaps=[Gap(defused("\n".join(lines)))])


def gather_free_evidence(claim: Claim) -> bool:
    """Gather what costs no money. Returns whether a source that does is still due."""
    return needs_review(claim.run, ProofGate().check(claim))
