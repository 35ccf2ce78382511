"""The story has a commit."""

from go_loop.engine.masking import Secrets
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.text import tagged, without_issue_links
from go_loop.engine.verdict import Description, Gap, GateResult
from go_loop.gates.gate import Claim, Gate


class CommitGate(Gate):
    stage = "turn"

    def describe(self, run: Run, steps: list[Step]) -> Description:
        if not steps:
            return Description()
        step = steps[0]
        title = without_issue_links(Secrets().mask(step.title))[:60].strip()
        text = (
            "Commit your changes. Unless the repository has its own convention, use the subject: "
            f"feat({run.plan.name}): story {tagged(step.id)} - {title}"
        )
        return Description(for_agent=[text])

    def check(self, claim: Claim) -> GateResult:
        if claim.commits:
            return GateResult()
        text = (
            f"There is no commit for story {tagged(claim.step.id)}. Commit your work on it.\n"
            "A commit counts if you made it in this run, and it changes something besides the "
            "plan, the log and files that were uncommitted before you began. If its message names "
            f"another story, add the trailer `Story: {claim.step.id}`."
        )
        # While changes are uncommitted, a waiver cannot claim that the story needed none.
        return GateResult(gaps=[Gap(text, "" if claim.uncommitted_files else "no commit")])
