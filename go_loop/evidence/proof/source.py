"""The proof as a source of evidence. It earns a label, and never sends a story back."""

from typing import TYPE_CHECKING

from go_loop.engine import events
from go_loop.engine.evidence import Evidence
from go_loop.engine.run import Run
from go_loop.engine.verdict import Description
from go_loop.evidence.source import EvidenceSource, Inquiry, When

if TYPE_CHECKING:
    from go_loop.evidence.change import StoryChange


class ProofSource(EvidenceSource):
    name = "proof"

    def when(self, run: Run) -> When:
        has_commits = run.plan.kind == "stories"
        return "always" if has_commits and not run.settings.no_proof else "never"

    def describe(self, run: Run) -> Description:
        return Description(
            ["Proof: each story's tests are also run on the old code, where one must fail."],
            afterwards=["It also runs your new tests on the old code, to see which fail there."],
        )

    def gather(self, change: "StoryChange", inquiry: Inquiry) -> Evidence | None:
        if not change.head:
            return None
        from go_loop.evidence.proof.prove import checks_of, prove
        from go_loop.system.shell import Shell

        settings = inquiry.run.settings
        inquiry.announce(events.check_started("the story's tests on the old code"))
        shell = Shell(inquiry.logs, settings.verify_timeout, inquiry.stop, env=inquiry.env)
        return prove(change, checks_of(inquiry), settings, shell).as_evidence(self.name)
