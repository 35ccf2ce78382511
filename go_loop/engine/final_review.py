"""When a run's whole plan is read against its branch, and what follows from the reading."""

import zlib

from go_loop.engine import events
from go_loop.engine.added import add_story
from go_loop.engine.order import remaining
from go_loop.engine.run import PlanGap, Run
from go_loop.engine.text import counted, joined

MOST_FOLLOW_UPS = 5  # In one round.
MOST_ROUNDS = 2
MOST_LISTED = 10
ADDED_BY = "the final review"


def mode_of(run: Run) -> str:
    """What the final review of this run does: "fix", "list" or "never"."""
    settings = run.settings
    if len(run.plan.steps) < 2 or settings.story:
        return "never"
    if run.plan.steps[0].pr_item:  # Comments on a pull request do not describe a whole.
        return "never"
    return settings.final_review or ("fix" if settings.has_reviewer else "never")


def is_due(run: Run) -> bool:
    if not run.running or mode_of(run) == "never" or remaining(run):
        return False
    return bool(run.having("passed")) and run.final_review.work != work_of(run)


def work_of(run: Run) -> str:
    """Changes when a story is added, or is done again."""
    rows = [f"{step_id} {progress.commit_ids}" for step_id, progress in run.steps.items()]
    return f"{zlib.crc32(' '.join(rows).encode(errors='replace')):08x}"


def record_failure(run: Run, work: str, problem: str) -> None:
    """No verdict is no review, so what an earlier reading left open stays listed."""
    run.final_review.work = work
    run.final_review.problem = f"No final review: {problem}"
    run.events.append(events.remark(run.final_review.problem))


def record_gaps(run: Run, work: str, gaps: list[PlanGap]) -> None:
    """Call in one edit, so that a crash neither loses a follow-up nor adds one twice."""
    review = run.final_review
    review.work = work
    review.problem = ""
    follow_ups = []
    if mode_of(run) == "fix" and review.rounds < MOST_ROUNDS:
        follow_ups = [gap for gap in gaps if gap.is_cited][:MOST_FOLLOW_UPS]
    # Nobody has worked on a gap that cites no line, so a later reading does not settle it.
    titles = {gap.title for gap in gaps}
    earlier = [gap for gap in review.gaps if not gap.is_cited and gap.title not in titles]
    listed = [gap for gap in gaps if gap not in follow_ups] + earlier
    listed.sort(key=lambda gap: not gap.is_cited)
    review.gaps = listed[:MOST_LISTED]
    review.more_gaps = len(listed[MOST_LISTED:])
    found = counted(len(gaps), "gap") if gaps else "no gap"
    run.events.append(events.remark(f"The final review found {found}."))
    if not follow_ups:
        return
    review.rounds += 1
    for gap in follow_ups:
        asked = f"The plan asks for this at {gap.asked_at}."
        add_story(run, gap.title, ADDED_BY, gap.criteria, joined(" ", gap.reason, asked))
    if run.settings.once:  # The person sees a follow-up before any work on it.
        run.budget.pause_after = run.budget.spent.iterations
