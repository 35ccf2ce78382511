"""The review as a source of evidence."""

from typing import TYPE_CHECKING

from go_loop.engine.evidence import Evidence
from go_loop.engine.run import Run
from go_loop.engine.verdict import Description
from go_loop.evidence.source import EvidenceSource, Inquiry, When

if TYPE_CHECKING:
    from go_loop.evidence.change import StoryChange


class ReviewSource(EvidenceSource):
    name = "criteria_review"
    costs_money = True

    def when(self, run: Run) -> When:
        settings = run.settings
        if not settings.has_reviewer:
            return "never"
        if run.plan.kind != "stories" and settings.review != "always":
            return "never"
        if settings.review == "unproven" and not settings.no_proof:
            return "if nothing else shows it"
        return "always"

    def describe(self, run: Run) -> Description:
        who = run.settings.reviewer_in_words
        if self.when(run) != "always":
            return Description(
                [f"Review: {who} for each story that has no proof (--review unproven)."],
                afterwards=["If none fails there, a reviewer compares your diff with the story."],
            )
        line = f"Review: {who} for the finished work (--review never turns this off)."
        if run.plan.kind == "stories":
            line = (
                f"Review: {who} for each story, and again if it is sent back. --review unproven "
                "leaves out proven stories, and --review never all."
            )
        afterwards = "A reviewer compares your diff with each thing that was asked."
        return Description([line], afterwards=[afterwards])

    def gather(self, change: "StoryChange", inquiry: Inquiry) -> Evidence:
        from go_loop.evidence.review.review import review

        return review(self.name, change, inquiry)
