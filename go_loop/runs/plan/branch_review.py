"""The final review on demand, of a branch that anyone wrote. It stores and changes nothing."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from go_loop.backends.question import Asker
from go_loop.backends.registry import check_model_to_ask
from go_loop.engine.errors import Refusal
from go_loop.engine.events import Event
from go_loop.engine.evidence import Evidence, verdicts_in
from go_loop.engine.run import PlanGap, Run, Usage
from go_loop.engine.text import one_line
from go_loop.evidence.change import StoryChange
from go_loop.evidence.final.gaps import find_gaps
from go_loop.evidence.review.source import ReviewSource
from go_loop.evidence.source import Inquiry
from go_loop.git import revisions
from go_loop.git.branch import branch_for
from go_loop.runs.plan import audit
from go_loop.runs.plan.plan_work import work_on_plan
from go_loop.system.stopping import Stop


@dataclass
class BranchReview:
    change: StoryChange
    stories: dict[str, Evidence] = field(default_factory=dict)  # Those that it reviewed, by id.
    gaps: list[PlanGap] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    costs: list[Usage] = field(default_factory=list)

    @property
    def has_unmet(self) -> bool:
        unmet_criteria = verdicts_in(self.stories.values(), "unmet")
        return bool(unmet_criteria) or any(gap.is_cited for gap in self.gaps)


def review_branch(
    run: Run, base: str, stop: Stop, announce: Callable[[Event], None]
) -> BranchReview:
    """`run` is a draft, in which the stories that are marked as done are inherited."""
    check_model_to_ask(run.settings)
    found = BranchReview(_work_on_branch(run, base, stop))
    reviewed = {story["id"] for story in audit.evidence(run) if "reviewed" in story["evidence"]}
    with tempfile.TemporaryDirectory(prefix="go-loop-review-") as name:
        logs = Path(name)
        for step in run.having("inherited"):
            if step.id in reviewed:
                continue
            inquiry = Inquiry(run, step, run.suite, [], "", logs, {}, stop, announce, found.costs)
            evidence = ReviewSource().gather(found.change, inquiry)
            found.stories[step.id] = evidence
            if evidence.problem:  # Asking again for each story would only cost more.
                found.problems.append(evidence.problem)
                return found
        asker = Asker(run, found.change.tree, logs, stop, announce, found.costs)
        try:
            found.gaps = find_gaps(asker, found.change)
        except Refusal as refusal:
            found.problems.append(f"No final review: {one_line(str(refusal))}")
    return found


def _work_on_branch(run: Run, base: str, stop: Stop) -> StoryChange:
    tree = Path(run.tree)
    run.base = revisions.head(tree)
    if not run.base:
        raise Refusal(f"{tree} has no commit to review. Commit the work first.")
    run.branch = branch_for(tree, began_on="")
    base = base or (run.branch.merges_into if run.branch else "")
    if not base:
        change = work_on_plan(run, stop)
        # With no sign of where the work began, the reviewer reads the files themselves.
        return replace(change, base="") if change.base == change.head else change
    commit = revisions.commit_named(tree, base)
    if not commit:
        raise Refusal(f"--base {base} is no commit here. In CI, fetch the full history first.")
    return work_on_plan(run, stop, revisions.common_ancestor(tree, [commit, "HEAD"]))
