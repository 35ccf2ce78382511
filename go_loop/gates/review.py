"""A fresh reader finds each of the story's criteria met."""

from go_loop.engine.plan import Step
from go_loop.engine.review import DISPUTED, Finding, Review
from go_loop.engine.run import Run
from go_loop.engine.tags import PLACEHOLDER, defused
from go_loop.engine.text import joined
from go_loop.engine.verdict import Description, Gap, GateResult
from go_loop.gates.gate import Claim, Gate


class ReviewGate(Gate):
    stage = "last"

    def describe(self, run: Run, steps: list[Step]) -> Description:
        settings = run.settings
        if not _may_review(run):
            return Description()
        which = "each story that has no proof"
        afterwards = "If none fails there, a reviewer compares your diff with the story."
        if settings.review == "always" or settings.no_proof:
            which = "each story" if run.plan.has_stories else "the finished work"
            afterwards = "A reviewer then compares your diff with what was asked."
        call = f"one extra model call through {settings.reviewer_name}"
        who = f"`{settings.review_cmd}`" if settings.review_cmd else call
        return Description(
            [f"Review: {who} for {which} (--review never turns this off)."], afterwards=[afterwards]
        )

    def check(self, claim: Claim) -> GateResult:
        if not (claim.claimed and needs_review(claim.run, claim.so_far)):
            return GateResult()
        from go_loop.gates.reviewer.ask import review_work

        earlier = claim.run.steps[claim.step.id].result.criteria_review or Review()
        last = claim.commits[-1].sha if claim.commits else claim.step.id
        if ("review", last) not in claim.bench.gathered:
            claim.bench.gathered["review", last] = review_work(claim, earlier)
        review = claim.bench.gathered["review", last]
        # The agent can dispute only a finding that it has been told of.
        told = {finding.n for finding in earlier.having("unmet")}
        gaps = [
            Gap(_send_back(finding, claim.run), DISPUTED if finding.n in told else "")
            for finding in review.having("unmet")
        ]
        unclear = [finding.in_words() for finding in review.having("unclear")]
        return GateResult(gaps=gaps, review=unclear, reviews=[review])


def needs_review(run: Run, so_far: GateResult) -> bool:
    return _may_review(run) and (run.settings.review == "always" or not so_far.is_proven)


def _may_review(run: Run) -> bool:
    return run.settings.has_reviewer and (run.plan.has_stories or run.settings.review == "always")


def _send_back(finding: Finding, run: Run) -> str:
    dispute = f"Meet it. If the reviewer is wrong, say why in <waiver>{PLACEHOLDER}</waiver>."
    return joined("\n", defused(finding.in_words()), "" if run.settings.strict else dispute)
