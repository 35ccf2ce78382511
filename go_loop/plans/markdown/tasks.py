"""Which nodes of an outline are its tasks, and which sections hold them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from go_loop.plans.markdown.outline import Node

_STEP_LIST = re.compile(r"(?i)(implementation )?(steps|tasks)|implementation( plan)?")


@dataclass
class Tasks:
    nodes: list[Node]
    usual_unit: str = "task"
    why_not_others: str = "outside every task"


def find_tasks(root: Node) -> Tasks:
    """The first structure that fits: T ids, task headings, numbered boxes, any boxes, steps."""
    boxes = list(root.outermost(lambda node: node.box))
    with_t_ids = [box for box in boxes if box.words.kind == "t-number"]
    # Such a file may end in long checklists, so the boxes with ids need not be the majority.
    if with_t_ids and 4 * len(with_t_ids) >= len(boxes):
        lists = {box.parent for box in with_t_ids}
        tasks = [box for box in boxes if box.parent in lists]
        return Tasks(tasks, "section", "in a list with no task ids")
    work = [box for box in boxes if not _is_under_checks(box)]
    named = _headings(root, "task", "story", "t-number")
    inside = {box for heading in named for box in heading.boxes()}
    if len(set(work) - inside) < len(inside) + len(named):
        _detach(named, root)
        return Tasks(named)
    if 2 * sum(box.words.kind == "number" for box in boxes) > len(boxes):
        return Tasks(_numbered_leaves(root, boxes), "section", "a parent; its subtasks decide")
    steps = [] if work else _headings(root, "phase") or _headings(root, "number") or _listed(root)
    return Tasks(steps if steps and not any(step.boxes() for step in steps) else boxes)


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


def _is_under_checks(node: Node) -> bool:
    return any(above.level and above.words.is_about_checks for above in node.ancestors())


def _headings(root: Node, *kinds: str) -> list[Node]:
    return list(root.outermost(lambda node: node.level and node.words.kind in kinds))


def _listed(root: Node) -> list[Node]:
    """The items of a numbered list under a heading such as "Steps"."""
    headings = root.outermost(lambda node: node.level and _STEP_LIST.fullmatch(node.words.title))
    return [item for each in headings for item in each.children if item.ordinal and item.words.name]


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


def sections_of(tasks: Iterable[Node], root: Node) -> dict[Node, list[Node]]:
    sections: dict[Node, list[Node]] = {}
    for task in tasks:
        sections.setdefault(_section(task, root), []).append(task)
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
    if task.level or not task.box:
        return phases[-1] if phases else task
    numbered = [node for node in headings if node.words.id]
    return next(iter(phases[-1:] or numbered or headings), root)
