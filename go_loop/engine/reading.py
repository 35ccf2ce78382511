"""What the person is told of how a plan was read: its outline, and what may have been missed."""

from go_loop.engine.plan import Plan, Step
from go_loop.engine.run import Run
from go_loop.engine.text import one_line, some, tagged


def outline_in_words(plan: Plan) -> list[str]:
    """Every range of a model's outline, in the order of the file."""
    if not plan.outline:
        return []
    rows = []
    for step in plan.steps:
        if step.lines:
            done = " (taken as done)" if step.said_done else ""
            rows.append((*step.lines, f"story {tagged(step.id)}{done}: {step.title}"))
    for section in plan.other_sections:
        words = f"not work ({section.reason}): {section.title}"
        rows.append((section.line, section.last_line, words))
    lines = [f"  {_range(first, last)}, {words}" for first, last, words in sorted(rows)]
    return ["A model divided the plan so:", *lines]


def _range(first: object, last: object) -> str:
    return f"line {first}" if first == last else f"lines {first}-{last}"


def doubts_in_words(plan: Plan) -> list[str]:
    if not plan.doubts:
        return []
    return ["The plan may be misread:", *(f"  {doubt}" for doubt in plan.doubts)]


def said_done(run: Run) -> list[Step]:
    """The stories that count as done because a model read the plan so."""
    return [step for step in run.having("inherited") if step.said_done]


def may_be_undone(run: Run) -> list[str]:
    """The parts of the plan that this run will not do, and that may be work all the same."""
    lines = []
    sections = [each for each in run.plan.other_sections if each.looks_like_work]
    if sections:
        names = [f'"{one_line(each.title)}" (line {each.line})' for each in sections]
        listed = some(names, 50)
        lines.append(f"In no story, and so not worked on, though it looks like work: {listed}.")
    if steps := said_done(run):
        names = [f"{tagged(step.id)} ({step.said_done})" for step in steps]
        lines.append(f"Taken as done on a model's word, and not checked: {some(names, 50)}.")
    return lines
