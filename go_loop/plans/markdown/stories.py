"""Making stories of an outline's tasks or sections, and giving each an id that lasts."""

import re
import zlib
from collections import Counter
from dataclasses import dataclass

from go_loop.engine.plan import Step
from go_loop.engine.text import unformatted
from go_loop.plans.markdown.outline import Node
from go_loop.plans.markdown.tasks import Tasks, sections_of


@dataclass(eq=False)
class MarkdownStory:
    node: Node
    boxes: list[Node]  # every box that is ticked to mark it as done
    deciding: list[Node]  # It is done when these are ticked.
    tasks: list[Node]
    set_aside: str  # the reason
    # The text of a story whose title says little, so that the log does not take another for it.
    identity: str = ""
    id: str = ""

    @property
    def is_done(self) -> bool:
        if self.deciding:
            return all(node.box and node.box.ticked for node in self.deciding)
        return bool(self.tasks) and all(map(is_tagged_done, self.tasks))

    @property
    def title(self) -> str:
        """A label such as "Task 3" stays in the title, because the id is the bare number."""
        words = self.node.words
        title = words.name if words.kind in ("task", "phase") else words.title
        return title or "The whole plan"

    @property
    def place(self) -> str:
        return " > ".join(node.words.name[:200] for node in reversed(self.node.ancestors()))


def is_tagged_done(task: Node) -> bool:
    """With no box, only a tag on its heading or on each of its "Task:" items can say so."""
    items = [item for item in task.children if item.words.name.startswith("Task:")]
    return task.words.says_done or (bool(items) and all(item.words.says_done for item in items))


def stories_of(tasks: Tasks, unit: str, root: Node) -> list[MarkdownStory]:
    if unit == "task":
        return [_story(task, [task]) for task in tasks.nodes if not is_starred(task)]
    stories = [_story(section, members) for section, members in sections_of(tasks, root).items()]
    if tasks.is_a_plain_list:
        for story in stories:
            story.identity = unformatted("".join(task.words.text for task in story.tasks))
    return stories


def story_of_lines(node: Node, boxes: list[Node]) -> MarkdownStory:
    """A story of any lines of the file, which `node` stands for without being in the tree.

    Its marks are those of `boxes` that are in its lines. A mark of the node's own decides.
    """
    inside = {box: None for box in boxes if node.start <= box.start < node.end}
    node.children = [box for box in inside if inside.keys().isdisjoint(box.ancestors())]
    to_do = [box for box in node.children if not why_not_now(box)]
    return _story(node, [node] if node.box else to_do)


def _story(node: Node, tasks: list[Node]) -> MarkdownStory:
    own = [node] if node.box and node not in tasks else []
    boxes = [box for task in tasks for box in task.boxes()]
    # A task with a box of its own is done when that is ticked, whatever is nested in it.
    deciding = [box for task in tasks for box in ([task] if task.box else task.boxes())]
    reason = why_not_now(node)
    if not reason and deciding and all(map(why_not_now, deciding)):
        reason = why_not_now(deciding[0])
    if not reason:
        boxes = [box for box in boxes if not why_not_now(box)]
        deciding = [box for box in deciding if not why_not_now(box)]
    return MarkdownStory(node, own + boxes, deciding, tasks, reason)


def is_starred(node: Node) -> bool:
    return any(each.box and each.box.starred for each in (node, *node.ancestors()))


def why_not_now(node: Node) -> str:
    if is_starred(node):
        return "optional (*)"
    if node.box and node.box.why_not_now:
        return node.box.why_not_now
    return next(filter(None, (each.words.not_now for each in (node, *node.ancestors()))), "")


def give_ids(stories: list[MarkdownStory], known: list[Step]) -> None:
    """The file's own id if it is free, or else one made from the title, and never a position.

    A story of the contract keeps its id, even if one with the same id or title came before it.
    """
    earlier: dict[tuple[str, str], list[str]] = {}
    for step in reversed(known):
        earlier.setdefault((step.title, step.place), []).append(step.id)
    for story in stories:
        if ids := earlier.get((story.title, story.place)):
            story.id = ids.pop()
    taken = {story.id for story in stories}
    repeats = Counter[str]()
    for story in (story for story in stories if not story.id):
        own = story.node.words.id
        stem = own or "-".join(re.findall(r"[^\W_]+", story.title.lower())[:3])[:20].strip("-")
        by_title = f"{stem or 'task'}-{_digest(story.title + story.identity)}"
        by_place = f"{stem or 'task'}-{_digest(story.title + story.place)}"
        story.id = next((id for id in (own, by_title, by_place) if id and id not in taken), "")
        while not story.id or story.id in taken:
            repeats[by_place] += 1
            story.id = f"{by_place}-{repeats[by_place] + 1}"
        taken.add(story.id)


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode()) & 0xFFFF:04x}"
