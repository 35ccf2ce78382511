"""Doubts that some of the stories may not be work, or not one piece of it."""

import re
from collections import Counter
from collections.abc import Iterator

from go_loop.engine.text import counted, shortened
from go_loop.plans.markdown import choice
from go_loop.plans.markdown.doubts.audit import Audit, Doubt, is_open, named
from go_loop.plans.markdown.outline import Node
from go_loop.plans.markdown.phases import holders_of
from go_loop.plans.markdown.stories import why_not_now

_STRESSED_REMARK = re.compile(r"[*_]\([^()]*\)[*_]$")


def checks_among_tasks(audit: Audit) -> Iterator[Doubt]:
    survey = audit.survey
    boxes = [task for task in audit.tasks if task.box and not task.level and not task.words.id]
    boxes = [box for box in boxes if not why_not_now(box)]
    odd = set(filter(survey.is_a_criterion, boxes))
    in_phases = {task for task in audit.tasks if task.level or survey.phase_of(task)}
    if 2 * len(in_phases) > len(audit.tasks):
        odd.update(box for box in boxes if box not in in_phases and is_open(box))
    else:
        odd.update(survey.questions.intersection(boxes))
    if odd and len(odd) < len(audit.tasks):
        yield Doubt(
            f"Stories are made of {named(odd)}, apart from the other tasks. "
            "That may be criteria, questions or risks, and not work."
        )


def checklists_of_phases(audit: Audit) -> Iterator[Doubt]:
    """A few boxes under a label, after much text, are often a phase's criteria."""
    if audit.structure != choice.BOXES:
        return
    phase_of = {box: phase for box in audit.tasks if (phase := audit.survey.phase_of(box))}
    phases = set(phase_of.values())
    labelled = [box for box in phase_of if box.lead or box.parent not in phases]
    unnamed = [box for box in labelled if not audit.survey.is_named_as_work(box)]
    if 2 * len(unnamed) > len(phase_of) and 3 * audit.size(phase_of) < audit.size(phases):
        yield Doubt(
            f"{audit.reading} They may instead be the criteria of {named(phases)}, "
            "whose text is the work."
        )


def chapters(audit: Audit) -> Iterator[Doubt]:
    if audit.structure == choice.NUMBERED_HEADINGS:
        may_be_chapters = choice.are_chapters(audit.tasks, audit.survey.root)
    else:
        series = audit.survey.series_of.get(audit.tasks[0])
        may_be_chapters = bool(series and series.may_be_a_catalogue and not audit.is_firm)
    if may_be_chapters:
        yield Doubt(f"{audit.reading} They may instead be chapters, of which only some are work.")


def repeated_count(audit: Audit) -> Iterator[Doubt]:
    """A count that starts again may go over the same work, or over something that is none."""
    first: dict[tuple[str, Node | None], Node] = {}
    again = []
    for task in audit.tasks:
        is_in_a_group = task.parent and task.parent.words.id
        if task.level and not task.boxes() and not is_in_a_group:
            earlier = first.setdefault((task.words.id, audit.survey.phase_of(task)), task)
            if earlier.parent is not task.parent:
                again.append(task)
    if again:
        yield Doubt(
            f"The count starts again with {named(again)}. Both counts are read as work, "
            "but one may only sum up or explain the other."
        )


def tasks_within_a_task(audit: Audit) -> Iterator[Doubt]:
    if audit.structure != choice.NUMBERED_HEADINGS:
        return
    for task in audit.tasks:
        names = Counter(item.words.name for item in task.children if not item.level)
        for name, times in names.most_common(1):
            if times > 2:
                yield Doubt(
                    f'One story is made of {named([task])}. It has "{shortened(name, 30)}" '
                    f"{times} times, so it may be that many tasks."
                )


def several_lists(audit: Audit) -> Iterator[Doubt]:
    """Headings over plain lists may sort the tasks, or be the tasks, or be chapters."""
    if not audit.is_a_plain_list:
        return
    items = [item for item in audit.tasks if not (why_not_now(item) or item.words.says_done)]
    lists = set(map(choice.list_of, items))
    sections = {item.parent for item in items if item.parent}
    is_flat = not any(section.ancestors() for section in sections)
    has_an_aside = any(section.words.is_an_aside for section in sections)
    if has_an_aside or (len(lists) > 1 and not (audit.is_a_todo and is_flat)):
        yield Doubt(
            f"{audit.reading} They are in {counted(len(lists), 'list')}, of which some may "
            "not be work, or each may be one story."
        )


def stressed_remarks(audit: Audit) -> Iterator[Doubt]:
    """Such a remark on one heading of several often puts its work off, in any language."""
    headings = [node for node in audit.holders if node.level]
    stressed = {node for node in headings if _STRESSED_REMARK.search(node.words.name[-200:])}
    if not stressed or 2 * len(stressed) >= len(headings):
        return
    if to_do := stressed & holders_of(list(filter(is_open, audit.tasks))):
        yield Doubt(
            f"The boxes under {named(to_do)} are read as work to do now. "
            "The remark on the heading may put them off."
        )
