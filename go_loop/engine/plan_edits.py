"""What a run makes of edits to its plan's file, which the person or the agent may have made.

An edit can add work, or make a story wait. It never takes work away: only a reload does that.
"""

from dataclasses import replace

from go_loop.engine import contract, events
from go_loop.engine.plan import Plan, Step
from go_loop.engine.progress import Hold, Progress
from go_loop.engine.run import Run
from go_loop.engine.text import one_line

ADDED_BY = "an edit of the plan"


def follow_edits(run: Run, now: Plan, skipped: set[str]) -> None:
    holds = holds_for(run, now, skipped)
    for step in run.having("pending", "parked", "active"):
        progress = run.steps[step.id]
        hold = holds.get(step.id)
        if hold and hold != progress.hold:
            run.events.append(events.held(step.id, hold.edit))
        progress.hold = hold
    if not contract.is_another_plan(run, now):
        _take_up_new_stories(run, now, skipped)


def holds_for(run: Run, now: Plan, skipped: set[str]) -> dict[str, Hold]:
    """The waiting stories that the file no longer has as the contract has them."""
    in_file = contract.counterparts(run, now)
    holds = {}
    for step in run.having("pending", "parked"):
        new = in_file.get(step.id)
        if step.lives_in_the_run:
            continue
        if not new:
            holds[step.id] = Hold("deleted")
        elif new.id in skipped:
            holds[step.id] = Hold("set aside", new.id, text_of(new))
        elif contract.is_changed(now, step, new):
            holds[step.id] = Hold("changed", new.id, text_of(new))
    return holds


def edit_in_words(run: Run, step: Step) -> str:
    """For a story that is held."""
    hold = run.steps[step.id].hold
    old = f"It read: “{_on_one_line(text_of(step))}”."
    if not hold or hold.edit != "changed":
        return f"It was {hold.edit if hold else 'edited'} in the plan. {old}"
    return f"It was changed in the plan. {old} It now reads: “{_on_one_line(hold.new_text)}”."


def _on_one_line(text: str) -> str:
    return " / ".join(one_line(line) for line in text.splitlines() if line.strip())


def text_of(step: Step) -> str:
    """All of a story that an edit can change, for the person to compare."""
    lines = [step.title]
    if step.description and step.description != step.title:
        lines.append(step.description)
    lines += [f"- {text}" for text in step.criteria if text not in step.description]
    lines += [f"verify: {command}" for command in step.verify + step.withheld_verify]
    return "\n".join(lines)


def _take_up_new_stories(run: Run, now: Plan, skipped: set[str]) -> None:
    """Each goes after the story that the file has before it. Its mark counts for nothing."""
    contract_ids = {new.id: old_id for old_id, new in contract.counterparts(run, now).items()}
    before = ""
    for story in now.steps:
        if story.id not in contract_ids:
            ids = [step.id for step in run.plan.steps]
            position = ids.index(before) + 1 if before else 0
            run.plan.steps.insert(position, _as_taken_up(story, contract_ids))
            run.steps[story.id] = Progress("skipped" if story.id in skipped else "pending")
            run.final_passed = False
            run.events.append(events.added(story.id, story.title, ADDED_BY))
        before = contract_ids.get(story.id, story.id)


def _as_taken_up(story: Step, contract_ids: dict[str, str]) -> Step:
    """The agent may have written it, so it chooses neither a command nor a model."""
    needs = [contract_ids.get(need, need) for need in story.needs]
    return replace(
        story, needs=needs, verify=[], withheld_verify=story.verify, model="", added_by=ADDED_BY
    )
