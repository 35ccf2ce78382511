"""The final review of a run that has no story left."""

from pathlib import Path

from go_loop.backends.question import Asker
from go_loop.engine import final_review
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Usage
from go_loop.engine.text import one_line
from go_loop.evidence.final.gaps import find_gaps
from go_loop.runs.handle import RunHandle
from go_loop.runs.loop.judge import pay_for_reviews
from go_loop.runs.plan.plan_work import work_on_plan
from go_loop.system.stopping import Stop


def review_whole_plan(handle: RunHandle, stop: Stop) -> None:
    run = handle.peek()
    work = final_review.work_of(run)
    costs: list[Usage] = []
    asker = Asker(run, Path(run.tree), handle.folder / "checks", stop, handle.announce, costs)
    gaps = []
    problem = ""
    try:
        gaps = find_gaps(asker, work_on_plan(run, stop))
    except Refusal as refusal:
        problem = one_line(str(refusal))
    finally:
        pay_for_reviews(handle, "", costs)
    with handle.edit_as_holder() as stored:
        if final_review.work_of(stored) != work:  # The person has added or reopened a story.
            return
        if problem:
            final_review.record_failure(stored, work, problem)
        else:
            final_review.record_gaps(stored, work, gaps)
