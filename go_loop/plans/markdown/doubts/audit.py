"""The tasks that were chosen, set against all else that the file has."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from go_loop.engine.text import shortened
from go_loop.plans.markdown import choice
from go_loop.plans.markdown.marks import Status
from go_loop.plans.markdown.outline import Node
from go_loop.plans.markdown.phases import holders_of
from go_loop.plans.markdown.series import label_of
from go_loop.plans.markdown.stories import why_not_now
from go_loop.plans.markdown.survey import Survey, is_under_checks, names_of
from go_loop.plans.markdown.tasks import Tasks


class Doubt(NamedTuple):
    text: str
    maybe_work: tuple[Node, ...] = ()  # what is in no story, and would be by the rival reading


class Audit:
    def __init__(
        self, survey: Survey, tasks: Tasks, status: Status | None, is_a_todo: bool
    ) -> None:
        self.survey = survey
        self.size = survey.outline.size
        self.structure = tasks.structure
        self.is_a_plain_list = tasks.is_a_plain_list
        self.status = status  # of the whole file
        self.is_a_todo = is_a_todo  # by its name or its title
        self.tasks = tasks.nodes
        self.taken = set(tasks.nodes)
        self.summaries = set(tasks.summaries)
        self.holders = holders_of(tasks.nodes)
        self._names = names_of(tasks.nodes)
        self._labels = {label_of(member) for member in survey.series_of if member in self.holders}

    @cached_property
    def reading(self) -> str:
        return f"The stories are made of {named(self.tasks)}."

    @cached_property
    def is_firm(self) -> bool:
        """Whether the file itself calls most tasks work, by an id, a phase or a heading."""
        if self.structure.startswith((choice.NUMBERED_HEADINGS, choice.STEPS, choice.SERIES)):
            return False
        return 2 * sum(map(self._is_called_work, self.tasks)) > len(self.tasks)

    def _is_called_work(self, task: Node) -> bool:
        if task.level:
            return not is_under_checks(task)
        if any(above.words.kind == "phase" for above in task.ancestors()):
            return True
        return self.survey.is_named_as_work(task) and not self.survey.is_a_criterion(task)

    @cached_property
    def size_of_tasks(self) -> int:
        if self.taken <= self.survey.counted_boxes:
            # The text between two such boxes is the first one's, even if it is not indented.
            return self.size([Node(self.tasks[0].start, self.tasks[-1].end)])
        return self.size(self.tasks)

    def is_outside(self, node: Node) -> bool:
        """Whether it is no task, holds none and is part of none."""
        return node not in self.holders and self.taken.isdisjoint(node.ancestors())

    def left_over(self, nodes: Iterable[Node]) -> list[Node]:
        """Those that are outside the tasks, and not set aside."""
        return [node for node in nodes if self.is_outside(node) and not why_not_now(node)]

    def unexplained(self, headings: list[Node]) -> list[Node]:
        """Those that are left over, and neither restate the tasks nor check them."""
        left = []
        for heading in self.left_over(headings):
            is_summed_up = self.survey.summaries.get(heading) in self.taken
            is_restated = is_summed_up or label_of(heading) in self._labels
            is_context = self.survey.phase_of(heading) in self.holders
            if not (is_restated or is_context or is_under_checks(heading)):
                left.append(heading)
        return [] if self.survey.refer_to(left, self._names) else left


def is_open(task: Node) -> bool:
    """Whether it has a mark that is still to be set."""
    deciding = [task] if task.box else task.boxes()
    return any(node.box and not node.box.ticked for node in deciding) and not why_not_now(task)


def named(nodes: Iterable[Node]) -> str:
    """As in: the 3 headings from "Phase 1" to "Phase 3" (lines 4-20)."""
    ordered = sorted(nodes, key=lambda node: node.start)
    first = ordered[0]
    last = ordered[-1]
    if first is last:
        return f"{_quoted(first)} (line {first.start + 1})"
    kind = "headings" if first.level else "items"
    lines = f"lines {first.start + 1}-{last.start + 1}"
    return f"the {len(ordered)} {kind} from {_quoted(first)} to {_quoted(last)} ({lines})"


def _quoted(node: Node) -> str:
    return f'"{shortened(node.words.name, 40)}"'
