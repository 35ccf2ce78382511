"""A story of a pull request for which the agent changes nothing. It is answered, and never done."""

from go_loop.engine import events, summaries
from go_loop.engine.progress import Result, StartingPoint
from go_loop.engine.run import Run
from go_loop.engine.verdict import Verdict

ANSWERED = "ANSWERED"


def record_answer(run: Run, verdict: Verdict) -> None:
    step = verdict.step
    progress = run.steps[step.id]
    answer = " ".join(verdict.result.answers)
    progress.move_to("skipped")
    progress.result = Result(answer=answer)
    progress.feedback = []
    progress.start = StartingPoint(progress.start.base)
    progress.turns.unfinished_commits = [commit.sha for commit in verdict.commits]
    run.events.append(events.answered(step.id, summaries.verdict(run, step)))
    run.log(step.id, ANSWERED, answer)
