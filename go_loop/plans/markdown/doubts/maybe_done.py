"""Doubts that a story which is read as open may be done."""

from collections import defaultdict
from collections.abc import Iterator

from go_loop.engine.text import shortened, some
from go_loop.plans.markdown import choice
from go_loop.plans.markdown.doubts.audit import Audit, Doubt, is_open, named
from go_loop.plans.markdown.outline import Node
from go_loop.plans.markdown.stories import is_tagged_done


def unknown_statuses(audit: Audit) -> Iterator[Doubt]:
    """If some row is known to be done, the table's word for that is known."""
    if audit.structure != choice.TABLE:
        return
    for table in audit.survey.task_tables:
        if table.unknown and not any(row.box and row.box.ticked for row in table.rows):
            statuses = [f'"{shortened(each, 30)}"' for each in dict.fromkeys(table.unknown)]
            yield Doubt(
                f"In the table on line {table.line + 1}, a status such as {some(statuses, 4)} is "
                "read as not done. It may mean done, or the rows may not be tasks."
            )


def done_elsewhere(audit: Audit) -> Iterator[Doubt]:
    """The front matter or a list of the phases says done, and the boxes do not."""
    by_line = defaultdict(list)
    for task in filter(is_open, audit.tasks):
        summary = audit.survey.summaries.get(audit.survey.phase_of(task) or task)
        mark = summary.box if summary and summary in audit.summaries else audit.status
        if mark and mark.ticked:
            by_line[mark.line].append(task)
    for line, tasks in by_line.items():
        yield Doubt(
            f"Line {line + 1} says that the work is done, but not the boxes of {named(tasks)}. "
            "These are read as open, and may be done."
        )


def ticked_items(audit: Audit) -> Iterator[Doubt]:
    ticked = []
    for task in _open_and_unmarked(audit):
        items = [item for item in task.children if not item.level]
        if items and all(item.words.says_done for item in items):
            ticked.append(task)
    if ticked:
        yield Doubt(
            f"Every item under {named(ticked)} has a sign such as ✅. "
            "That work is read as open, and may be done."
        )


def ticked_criteria(audit: Audit) -> Iterator[Doubt]:
    criteria = audit.left_over(filter(audit.survey.is_a_criterion, audit.survey.boxes))
    are_all_open = len(_open_and_unmarked(audit)) == len(audit.tasks)
    if criteria and are_all_open and not any(map(is_open, criteria)):
        yield Doubt(
            f"{audit.reading} They are read as open, and may be done: no box is open among "
            f"{named(criteria)}."
        )


def _open_and_unmarked(audit: Audit) -> list[Node]:
    return [task for task in audit.tasks if not (task.boxes() or is_tagged_done(task))]
