"""Choosing the structure by which a Markdown file is read."""

from go_loop.plans.markdown.outline import Node
from go_loop.plans.markdown.survey import Survey, is_under_checks, names_of

# A run stores the structure that it began with, so these names never change.
T_IDS = "task ids"
TASK_HEADINGS = "task headings"
NUMBERED_BOXES = "numbered boxes"
BOXES = "boxes"
PHASES = "phases"
NUMBERED_HEADINGS = "numbered headings"
STEPS = "steps"
SERIES = "series of "  # followed by its word
TABLE = "table"
LIST = "list"


def first_fit(survey: Survey) -> str:
    """The first structure that fits: T ids, task headings, numbered boxes, any boxes, steps."""
    boxes = survey.boxes
    with_t_ids = [box for box in boxes if box.words.kind == "t-number"]
    # Such a file may end in long checklists, so the boxes with ids need not be the majority.
    if with_t_ids and 4 * len(with_t_ids) >= len(boxes):
        return T_IDS
    work = [box for box in boxes if not is_under_checks(box)]
    named = survey.headings("task", "story", "t-number")
    inside = {box for heading in named for box in heading.boxes()}
    if len(set(work) - inside) < len(inside) + len(named):
        return TASK_HEADINGS
    if 2 * sum(box.words.kind == "number" for box in boxes) > len(boxes):
        return NUMBERED_BOXES
    structure, steps = _steps(survey)
    return BOXES if work or not steps or any(step.boxes() for step in steps) else structure


def _steps(survey: Survey) -> tuple[str, list[Node]]:
    if phases := survey.headings("phase"):
        return PHASES, phases
    if numbered := survey.headings("number"):
        return NUMBERED_HEADINGS, numbered
    return STEPS, survey.steps


def best_fit(survey: Survey) -> str:
    """Tasks that have ids decide at once. The other structures are weighed against each other."""
    structure = first_fit(survey)
    if structure in (T_IDS, TASK_HEADINGS):
        return structure
    if structure == NUMBERED_BOXES and survey.work:
        return structure
    structure, steps = _best_steps(survey)
    if _are_boxes_the_work(survey, structure, steps):
        return LIST if _is_a_mixed_list(survey) else BOXES
    if _are_rows_the_work(survey, steps):
        return TABLE
    if steps:
        return structure
    if survey.boxes:
        return BOXES
    return LIST if survey.is_little_but_a_list else BOXES


def _best_steps(survey: Survey) -> tuple[str, list[Node]]:
    structure, steps = _steps(survey)
    series = survey.largest_series
    if not series:
        return structure, steps
    if structure == PHASES:
        gives_way = len(steps) == 1 and not series.may_be_a_catalogue
    elif structure == NUMBERED_HEADINGS:
        gives_way = are_chapters(steps, survey.root) and not survey.phase_of(steps[0])
    else:
        gives_way = not steps or bool(survey.phase_of(steps[0]))
    return (SERIES + series.word, series.members) if gives_way else (structure, steps)


def _are_boxes_the_work(survey: Survey, structure: str, steps: list[Node]) -> bool:
    work = survey.work
    if not work:
        return False
    inside = {box for step in steps for box in step.boxes()}
    if any(box in inside or survey.phase_of(box) or survey.is_named_as_work(box) for box in work):
        return True
    if not set(work).isdisjoint(survey.summaries.values()):
        return True
    if structure == PHASES and len(steps) > 1:
        return survey.outline.size(work) > survey.outline.size(steps)
    return len(work) >= len(steps)


def _are_rows_the_work(survey: Survey, steps: list[Node]) -> bool:
    rows = [row for table in survey.task_tables if table.is_understood for row in table.rows]
    if not steps:
        return bool(rows if survey.boxes else survey.task_tables)
    holders = {above for row in rows for above in row.ancestors()}.intersection(steps)
    return 2 * len(holders) > len(steps) or survey.refer_to(steps, names_of(rows))


def _is_a_mixed_list(survey: Survey) -> bool:
    """Whether the file is lists of boxes, in which some items have none."""
    if survey.series or not survey.is_little_but_a_list:
        return False
    lists = {list_of(item) for item in survey.items}
    with_boxes = {
        list_of(item) for item in survey.items if item.box or (item.words.id and item.boxes())
    }
    return lists == with_boxes and any(map(is_a_plain_task, survey.items))


def list_of(item: Node) -> tuple[Node | None, str]:
    """What the items of one list have in common: their section, and the line that leads in."""
    return item.parent, item.lead.name if item.lead else ""


def is_a_plain_task(item: Node) -> bool:
    """Beside boxes, an item such as "Note: …" or a link is a remark on them."""
    first_word = item.words.name.partition(" ")[0]
    return not (item.boxes() or first_word.startswith("[") or first_word.endswith(":"))


def are_chapters(headings: list[Node], root: Node) -> bool:
    """Whether numbered headings look like the chapters of a document, and not like tasks."""
    if all(_has_a_task_item(heading) for heading in headings):
        return False
    for heading in headings:
        words = heading.words
        is_short = len(words.title.split()) <= 3
        if is_short and (words.names_work or words.not_now or "criteria" in words.title.lower()):
            return True
    if any(heading.parent is not root for heading in headings):
        return False
    # A chapter is named by a noun or two, and a task by what is to be done.
    lengths = [len(heading.words.title.split()) for heading in headings]
    return lengths[0] == 1 or 2 * sum(length <= 2 for length in lengths) > len(lengths)


def _has_a_task_item(heading: Node) -> bool:
    return any(item.words.name.startswith("Task:") for item in heading.children)
