"""What holds for a plan from GitHub: a comment may be answered, and a check is not confirmed."""

from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.tags import NO_CHANGE, PLACEHOLDER
from go_loop.engine.text import counted, some
from go_loop.engine.verdict import Description, Gap, GateResult
from go_loop.gates.gate import Claim, Gate

NOT_CONFIRMED = "not confirmed: only GitHub can run this check"
_TAG = f"<{NO_CHANGE}>{PLACEHOLDER}</{NO_CHANGE}>"
_WHEN_TO_ANSWER = {
    "comment": "If you disagree with the comment, it only asks a question, or it is met already",
    "check": "If the code is not the cause, or an earlier commit has fixed it",
}


class OriginGate(Gate):
    stage = "turn"

    def describe(self, run: Run, steps: list[Step]) -> Description:
        origin = run.plan.origin
        if not origin:
            return Description()
        lines = [f"Fetched {origin.url}. go-loop writes nothing to GitHub.", *origin.remarks]
        if origin.passed_over:
            comments = counted(len(origin.passed_over), "comment")
            lines.append(f"Not used: {comments}. The report gives the authors and the reasons.")
        if steps and steps[0].pr_item:
            return Description(lines, afterwards=[_how_to_answer(steps[0])])
        return Description(lines)

    def check(self, claim: Claim) -> GateResult:
        item = claim.step.pr_item
        if not item:
            return GateResult()
        if claim.claimed:
            return GateResult(not_shown=[NOT_CONFIRMED] if item.kind == "check" else [])
        # With no commit, a waiver can only mean that the agent changes nothing.
        answer = claim.turn.said(NO_CHANGE) or claim.turn.said("waiver")
        if not answer:
            return GateResult(gaps=[Gap(_how_to_answer(claim.step))])
        committed = [file.path for file in claim.change.files] if claim.commits else []
        if changed := list(dict.fromkeys([*committed, *claim.uncommitted_files])):
            return GateResult(gaps=[Gap(_is_a_change(changed))])
        return GateResult(answers=[answer])


def _how_to_answer(step: Step) -> str:
    is_check = step.pr_item and step.pr_item.kind == "check"
    return (
        f"{_WHEN_TO_ANSWER['check' if is_check else 'comment']}, change nothing, and give your "
        f"answer in {_TAG} in your final message. The person may post it on the pull request. "
        "Push nothing and post nothing yourself."
    )


def _is_a_change(paths: list[str]) -> str:
    return (
        f"You say that you change nothing, but these have changed: {some(paths)}.\nIf that work "
        f"does what is asked, commit it and leave out the {NO_CHANGE} tag. If it does not, say "
        "that you are blocked, and why."
    )
