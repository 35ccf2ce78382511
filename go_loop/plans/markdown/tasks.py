"""Which nodes of an outline are its tasks, and which sections hold them."""

from dataclasses import dataclass, field

from go_loop.plans.markdown import choice
from go_loop.plans.markdown.outline import Node
from go_loop.plans.markdown.survey import Survey


@dataclass
class Tasks:
    structure: str
    nodes: list[Node]
    usual_unit: str = "task"
    why_not_others: str = "outside every task"
    is_a_plain_list: bool = False
    summaries: list[Node] = field(default_factory=list)  # boxes that only sum up other tasks


def find_tasks(survey: Survey, structure: str) -> Tasks:
    """The tasks by this structure. It may move nodes, so that each is under what it belongs to."""
    root = survey.root
    boxes = survey.boxes
    if structure == choice.T_IDS:
        lists = {box.parent for box in boxes if box.words.kind == "t-number"}
        tasks = [box for box in boxes if box.parent in lists]
        return Tasks(structure, tasks, "section", "in a list with no task ids")
    if structure == choice.TASK_HEADINGS:
        named = survey.headings("task", "story", "t-number")
        if named and named[0].parent not in survey.series_of:
            _detach(named, root)
        return Tasks(structure, named)
    if structure == choice.NUMBERED_BOXES:
        return Tasks(
            structure, _numbered_leaves(root, boxes), "section", "a parent; its subtasks decide"
        )
    if structure == choice.LIST:
        return _items(survey)
    return Tasks(structure, _plain_tasks(survey, structure))


def _plain_tasks(survey: Survey, structure: str) -> list[Node]:
    if structure == choice.PHASES:
        return survey.headings("phase")
    if structure == choice.NUMBERED_HEADINGS:
        return survey.headings("number")
    if structure == choice.STEPS:
        return survey.steps
    if structure == choice.TABLE:
        return _rows(survey)
    if structure.startswith(choice.SERIES):
        return survey.counted(structure.removeprefix(choice.SERIES))
    return survey.boxes


def _rows(survey: Survey) -> list[Node]:
    for table in survey.task_tables:
        table.section.children += table.rows
    for section in {table.section for table in survey.task_tables}:
        section.children.sort(key=lambda node: node.start)
    return [row for table in survey.task_tables for row in table.rows]


def _items(survey: Survey) -> Tasks:
    if not survey.boxes:
        return Tasks(choice.LIST, survey.items, is_a_plain_list=True)
    plain = filter(choice.is_a_plain_task, survey.items)
    return Tasks(choice.LIST, sorted([*survey.boxes, *plain], key=lambda node: node.start))


def _detach(headings: list[Node], root: Node) -> None:
    """Move a task out from under a heading such as "## Out of scope".

    A "### Task 1" often follows such a section without being part of it.
    """
    holder = headings[0].parent
    if holder and holder is not root and not holder.words.id and headings[-1].parent is holder:
        first = holder.children.index(headings[0])
        for node in holder.children[first:]:
            root.add(node)
        holder.end, holder.children = headings[0].start, holder.children[:first]


def _numbered_leaves(root: Node, boxes: list[Node]) -> list[Node]:
    """Subtasks are not always indented, so this first moves 2.1 under the 2 that precedes it."""
    latest: dict[str, Node] = {}
    for box in filter(_is_numbered, boxes):
        if parent := latest.get(box.words.id.rpartition(".")[0]):
            box.parent = parent
        latest[box.words.id] = box
    nodes = list(root.walk())
    for node in nodes:
        node.children = []
    for node in nodes:
        if node.parent:
            node.parent.add(node)
    # By name, because a parent that was written twice has its subtasks under only one copy.
    above = (each for node in filter(_is_numbered, nodes) for each in node.ancestors())
    parents = {each.words.name for each in above if each.box}
    return list(root.outermost(lambda node: node.box and node.words.name not in parents))


def _is_numbered(node: Node) -> bool:
    return bool(node.box) and node.words.kind == "number"


def sections_of(tasks: Tasks, root: Node) -> dict[Node, list[Node]]:
    sections: dict[Node, list[Node]] = {}
    for task in tasks.nodes:
        section = task.parent if tasks.is_a_plain_list else _section(task, root)
        sections.setdefault(section or root, []).append(task)
    return sections


def _section(task: Node, root: Node) -> Node:
    """Its numbered parent, else its phase, else the nearest heading."""
    above = task.ancestors()
    if parents := [node for node in above if node.box]:
        return parents[-1]
    if _is_numbered(task) and "." not in task.words.id:
        return task
    headings = [node for node in above if node.level]
    phases = [node for node in headings if node.words.kind == "phase"]
    if task.level and task.words.kind == "phase" and not task.box:
        return task
    if task.level or not task.box:
        return phases[-1] if phases else task
    numbered = [node for node in headings if node.words.id]
    return next(iter(phases[-1:] or numbered or headings), root)
