"""What a webhook is told. All of it is public: no title, reason, path or output is in it."""

from typing import NamedTuple

from go_loop.engine.masking import Secrets
from go_loop.engine.position import position
from go_loop.engine.run import Run
from go_loop.engine.statuses import DONE
from go_loop.engine.summaries import evidence_counts, open_cases
from go_loop.engine.text import joined
from go_loop.snags.cases import Case, project_of
from go_loop.store.secret_values import in_environment


class Notice(NamedTuple):
    event: str
    text: str
    fields: dict[str, object]  # For the json format.
    project: str = ""
    kind: str = ""  # Of a case's snag.


TRIAL = Notice("test", "This is a test from `go-loop doctor --notify`.", {})


def case_notice(case: Case, event: str) -> Notice:
    text = case.public if event == "opened" else f"Advice was given for {case.public}"
    fields: dict[str, object] = {
        "id": case.id,
        "project": case.project,
        "story_id": Secrets(frozenset(in_environment())).mask(case.step_id),
        "kind": case.kind,
    }
    return Notice(event, text, fields, case.project, case.kind)


def ending_notice(run: Run) -> Notice:
    """That the run has ended, or waits for the person."""
    project = project_of(run)
    state = "waiting for your answer" if run.situation == "waiting" else run.situation
    cases = [f"open case {case}" for case in open_cases(run)]
    text = joined(" · ", f"{project}: {state}", position(run, None), *evidence_counts(run), *cases)
    fields: dict[str, object] = {
        "run_id": run.id,
        "project": project,
        "status": run.situation,
        "driver": run.holder.driver,
        "done": len(run.having(*DONE)),
        "total": len(run.steps),
        "iteration": run.budget.spent.iterations,
        "open_cases": open_cases(run),
    }
    return Notice("ended", text, fields, project)
