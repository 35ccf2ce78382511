"""Adding a story to a run. It lives in the run and its log, and never in the person's plan."""

from collections.abc import Sequence
from itertools import count
from typing import Any

from go_loop.engine import events
from go_loop.engine.masking import reads_as
from go_loop.engine.plan import Plan, Step
from go_loop.engine.progress import Progress
from go_loop.engine.run import Run
from go_loop.engine.text import tagged

ADDED = "ADDED"
BY_THE_PERSON = "the person"


def add_story(
    run: Run,
    title: str,
    added_by: str,
    criteria: Sequence[str] = (),
    description: str = "",
    comes_next: bool = False,
) -> Step:
    """It goes last, or with `comes_next`, before every story that has not begun."""
    ids = (f"added-{number}" for number in count(1))
    step_id = next(each for each in ids if each not in run.steps)
    step = _story(step_id, title, added_by, list(criteria), description)
    waiting = run.having("pending") if comes_next else []
    position = run.plan.steps.index(waiting[0]) if waiting else len(run.plan.steps)
    run.plan.steps.insert(position, step)
    run.steps[step.id] = Progress()
    run.final_passed = False
    if run.status == "complete":
        run.move_to("paused", f"story {tagged(step.id)} was added")
    run.events.append(events.added(step.id, title, added_by))
    in_file = [each.title for each in run.plan.steps if not each.lives_in_the_run]
    fields = {"title": title, "criteria": step.criteria, "added_by": added_by}
    run.log(step.id, ADDED, description, **fields, beside=in_file[0], until=in_file[-1])
    return step


def added_stories(plan: Plan, rows: list[dict[str, Any]]) -> list[tuple[Step, str]]:
    """The stories that a log says were added to this plan, each with its last status there."""
    steps: dict[str, Step] = {}
    statuses = {}
    in_file = {step.id for step in plan.steps}
    for row in rows:
        step_id = str(row["story_id"])
        statuses[step_id] = str(row.get("status"))
        if row.get("status") != ADDED or step_id in in_file:
            continue
        steps.pop(step_id, None)
        # The file may since have been used for other work, or only have lost its finished lines.
        known_titles = (str(row.get("beside")), str(row.get("until")))
        if any(reads_as(title, step.title) for title in known_titles for step in plan.steps):
            criteria = row.get("criteria")
            steps[step_id] = _story(
                step_id,
                str(row.get("title")),
                str(row.get("added_by")),
                [str(text) for text in criteria] if isinstance(criteria, list) else [],
                str(row.get("notes")),
            )
    return [(step, statuses[step.id]) for step in steps.values()]


def _story(step_id: str, title: str, added_by: str, criteria: list[str], description: str) -> Step:
    return Step(
        step_id,
        title,
        description,
        criteria,
        has_no_mark=True,
        added_by=added_by,
        lives_in_the_run=True,
    )
