"""Doubts that something which is in no story may be the work."""

from collections import defaultdict
from collections.abc import Iterator

from go_loop.engine.text import counted
from go_loop.plans.markdown import choice
from go_loop.plans.markdown.doubts.audit import Audit, Doubt, is_open, named
from go_loop.plans.markdown.outline import Node
from go_loop.plans.markdown.phases import bare_phases
from go_loop.plans.markdown.said_done import is_named_done

_OF_BOXES = (choice.T_IDS, choice.NUMBERED_BOXES, choice.BOXES, choice.LIST)
_WITH_IDS = (choice.T_IDS, choice.NUMBERED_BOXES, choice.TASK_HEADINGS)


def _rivalry(audit: Audit, rivals: list[Node]) -> Doubt:
    return Doubt(f"{audit.reading} The work may instead be {named(rivals)}.", tuple(rivals))


def rival_series(audit: Audit) -> Iterator[Doubt]:
    for series in audit.survey.series:
        rivals = audit.unexplained(series.members)
        if len(rivals) < 2 or not audit.holders.isdisjoint(series.members):
            continue
        size = audit.size(rivals)
        if series.is_named:
            competes = not audit.is_firm or size > audit.size_of_tasks
        else:
            competes = not audit.is_firm and 2 * size > audit.size_of_tasks
        if competes:
            yield _rivalry(audit, rivals)


def rival_numbers(audit: Audit) -> Iterator[Doubt]:
    """A list of steps, or numbered headings."""
    survey = audit.survey
    if audit.is_firm or not audit.holders.isdisjoint(survey.series_of):
        return
    if steps := audit.left_over(survey.steps):
        yield _rivalry(audit, steps)
    headings = audit.unexplained(survey.headings("number"))
    if len(headings) > 1 and audit.size(headings) > audit.size_of_tasks:
        yield _rivalry(audit, headings)


def rival_boxes(audit: Audit) -> Iterator[Doubt]:
    if audit.structure in _OF_BOXES or (audit.structure == choice.TASK_HEADINGS and audit.is_firm):
        return
    if boxes := audit.left_over(audit.survey.work):
        yield _rivalry(audit, boxes)


def rival_tables(audit: Audit) -> Iterator[Doubt]:
    tables = [table for table in audit.survey.task_tables if table.is_understood]
    rows = audit.left_over(row for table in tables for row in table.rows)
    open_rows = list(filter(is_open, rows))
    has_marks = any(task.boxes() for task in audit.tasks)
    # Beside tasks with ids, a few rows more likely track requirements or risks.
    enough_rows = len(audit.tasks) if audit.structure in _WITH_IDS else 1
    if rows and (not has_marks or len(open_rows) >= enough_rows):
        text = f"{audit.reading} The work, and what is done, may instead be in {named(rows)}."
        yield Doubt(text, tuple(open_rows))


def rows_without_a_heading(audit: Audit) -> Iterator[Doubt]:
    survey = audit.survey
    matched = set(survey.summaries.values())
    task_tables = set(survey.task_tables)
    summing_up = [table for table in survey.tables if table not in task_tables]
    unmatched = [row for table in summing_up for row in table.rows if row not in matched]
    if rows := audit.left_over(filter(is_open, unmatched)):
        yield Doubt(
            f"A table sums up the headings, but none fits {named(rows)}. "
            "That may be more work, or part of a story.",
            tuple(rows),
        )


def gaps_in_a_count(audit: Audit) -> Iterator[Doubt]:
    """Bare numbers, letters and versions may count chapters, so their gaps are not filled."""
    bare = bare_phases(audit.tasks, audit.survey)
    numbered = defaultdict(list)
    for heading in audit.survey.headings("number"):
        numbered[heading.parent].append(heading)
    for siblings in numbered.values():
        if 2 * len(audit.holders.intersection(siblings)) >= len(siblings):
            bare += [each for each in audit.unexplained(siblings) if not each.words.is_about_checks]
    if with_text := [heading for heading in bare if audit.size([heading])]:
        yield Doubt(
            f"No task is under {named(with_text)}, as there is under others of the same count. "
            "That text may be work, or only background.",
            tuple(with_text),
        )


def lists_without_boxes(audit: Audit) -> Iterator[Doubt]:
    """In a to-do list, the boxes may be only part of the work, such as what is done."""
    survey = audit.survey
    if audit.structure != choice.BOXES or survey.series or not survey.is_little_but_a_list:
        return
    is_history = all(any(map(is_named_done, task.ancestors())) for task in audit.tasks)
    if not (audit.is_a_todo or is_history):
        return
    items = []
    for item in audit.left_over(filter(choice.is_a_plain_task, survey.items)):
        if not any(above.words.is_an_aside or is_named_done(above) for above in item.ancestors()):
            items.append(item)
    if items:
        text = f"{audit.reading} With no box, there may be more work in {named(items)}."
        yield Doubt(text, tuple(items))


def items_among_boxes(audit: Audit) -> Iterator[Doubt]:
    """In a list whose boxes are all ticked, the items with no box may be what is left to do."""
    if audit.structure != choice.BOXES:
        return
    ticked_lists = {choice.list_of(task) for task in audit.tasks if task.box}
    ticked_lists -= {choice.list_of(task) for task in audit.tasks if is_open(task)}
    plain_items = audit.left_over(filter(choice.is_a_plain_task, audit.survey.items))
    if items := [item for item in plain_items if choice.list_of(item) in ticked_lists]:
        text = f"{audit.reading} Beside ticked boxes, there may be more work in {named(items)}."
        yield Doubt(text, tuple(items))


def much_unexplained(audit: Audit) -> Iterator[Doubt]:
    is_one_heading = len(audit.tasks) == 1 and audit.tasks[0].level
    if audit.structure == choice.STEPS or (audit.is_firm and not is_one_heading):
        return
    survey = audit.survey
    explained = _size_explained(audit)
    rest = audit.size([survey.root]) - explained
    items = audit.left_over(survey.items)
    items = [item for item in items if survey.phase_of(item) not in audit.holders]
    has_larger_lists = audit.structure == choice.BOXES and audit.size(items) >= explained
    are_checks = all(task.box and survey.is_a_check(task) for task in audit.tasks)
    allowed = explained if are_checks else 3 * explained
    if not has_larger_lists and rest <= max(allowed, 3):
        return
    sections = survey.root.outermost(lambda node: node.level and audit.is_outside(node))
    rivals = [section for section in audit.left_over(sections) if audit.size([section])]
    where = named(rivals) if rivals else f"lines 1-{survey.root.end}"
    yield Doubt(
        f"{audit.reading} That leaves {counted(rest, 'line')} in no story, so the work may "
        f"instead be in the text of {where}.",
        tuple(rivals),
    )


def _size_explained(audit: Audit) -> int:
    """The lines of the tasks, of their phases, and of the sections that they stand for."""
    survey = audit.survey
    phases = {survey.phase_of(task) for task in audit.tasks if not task.level}
    described = [phase for phase, box in survey.summaries.items() if box in audit.taken]
    return max(audit.size_of_tasks, audit.size(filter(None, phases))) + audit.size(described)
