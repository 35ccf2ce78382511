"""The sources of evidence look at the work. A criterion that one finds unmet sends it back."""

from typing import TYPE_CHECKING

from go_loop.engine.evidence import CriterionVerdict, labels_of, verdicts_in
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.tags import PLACEHOLDER, defused
from go_loop.engine.text import joined
from go_loop.engine.verdict import DISPUTED, Description, Gap, GateResult
from go_loop.evidence.registry import sources_for
from go_loop.evidence.source import Inquiry
from go_loop.gates.gate import Claim, Gate

if TYPE_CHECKING:
    from go_loop.evidence.gathering import Gathering


class EvidenceGate(Gate):
    stage = "last"

    def describe(self, run: Run, steps: list[Step]) -> Description:
        return Description.of_all([source.describe(run) for source in sources_for(run)])

    def check(self, claim: Claim) -> GateResult:
        if not claim.claimed or not sources_for(claim.run):
            return GateResult()
        evidence = _gathering(claim).gather_all()
        # The agent can dispute only a verdict that it has been told of.
        earlier = claim.run.steps[claim.step.id].result.evidence
        told = {verdict.n for verdict in verdicts_in(earlier, "unmet")}
        gaps = [
            Gap(_send_back(verdict, claim.run), DISPUTED if verdict.n in told else "")
            for verdict in verdicts_in(evidence, "unmet")
        ]
        unclear = [verdict.in_words() for verdict in verdicts_in(evidence, "unclear")]
        return GateResult(gaps=gaps, to_check=unclear, evidence=evidence)


class RequiredEvidenceGate(Gate):
    """Under --require-evidence, some source has to show that the story is done."""

    stage = "last"

    def check(self, claim: Claim) -> GateResult:
        evidence = claim.so_far.evidence
        if labels_of(evidence) or not claim.run.settings.require_evidence:
            return GateResult()
        text = joined(
            "\n",
            "The story is unproven, and this run requires evidence. Commit a test that fails "
            "without your change and passes with it.",
            *(each.words or each.problem for each in evidence),
            *(verdict.in_words() for verdict in verdicts_in(evidence, "unclear")),
        )
        return GateResult(gaps=[Gap(defused(text))])


def gather_free_evidence(claim: Claim) -> bool:
    """Gather evidence before the checks. Returns whether a source that costs money is still due."""
    return bool(sources_for(claim.run)) and _gathering(claim).gather_while_free()


def _gathering(claim: Claim) -> "Gathering":
    from go_loop.evidence.gathering import Gathering
    from go_loop.gates.project_tests import suite_in

    bench = claim.bench
    inquiry = Inquiry(
        run=claim.run,
        step=claim.step,
        suite=suite_in(claim.run, bench.tree),
        checks=claim.so_far.checks,
        last_words=claim.turn.message,
        logs=bench.logs,
        env=bench.env,
        stop=bench.stop,
        announce=bench.announce,
        model_costs=bench.model_costs,
    )
    return Gathering(claim.change, inquiry, bench.answers_on(claim.step, claim.commits))


def _send_back(verdict: CriterionVerdict, run: Run) -> str:
    text = defused(verdict.in_words())
    if run.settings.strict:
        return text
    return f"{text}\nMeet it. If the reviewer is wrong, say why in <waiver>{PLACEHOLDER}</waiver>."
