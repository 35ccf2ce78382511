"""Why a reading may be wrong: another one competes with it, or it leaves much unexplained."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from go_loop.engine.text import counted, shortened, some
from go_loop.plans.markdown import choice
from go_loop.plans.markdown.outline import Node
from go_loop.plans.markdown.phases import bare_phases, holders_of
from go_loop.plans.markdown.series import label_of
from go_loop.plans.markdown.stories import why_not_now
from go_loop.plans.markdown.survey import Survey, is_a_criterion, is_under_checks, names_of
from go_loop.plans.markdown.tables import Table
from go_loop.plans.markdown.tasks import Tasks
from go_loop.plans.markdown.words import read_wording

_STRESSED_REMARK = re.compile(r"[*_]\([^()]*\)[*_]$")


class Doubt(NamedTuple):
    text: str
    maybe_work: tuple[Node, ...] = ()  # what is in no story, and would be by the rival reading


class Audit:
    """Sets the tasks that were chosen against all else that the file has."""

    def __init__(self, survey: Survey, structure: str, tasks: Tasks) -> None:
        self.survey = survey
        self.size = survey.outline.size
        self.structure = structure
        self.summaries = set(tasks.summaries)
        self.is_a_plain_list = tasks.is_a_plain_list
        self.tasks = tasks.nodes
        self.taken = set(tasks.nodes)
        self.holders = holders_of(tasks.nodes)

    def doubts(self, file_name: str, status_line: int | None) -> list[Doubt]:
        """`status_line` is where the front matter says that the file is done, if it does."""
        if not self.tasks:
            return []
        found = [
            *self._rival_series(),
            *self._gaps_in_a_series(),
            *self._rival_boxes(),
            *self._rival_tables(),
            *self._rows_without_a_heading(),
            *self._unknown_statuses(),
            *self._remarks(),
            *self._checks_among_tasks(),
            *self._checklists_of_phases(),
            *self._chapters(),
            *self._repeated_headings(),
            *self._tasks_within_a_task(),
            *self._several_lists(file_name),
            *self._contradictions(status_line),
        ]
        return found or list(self._much_unexplained())

    def is_outside(self, node: Node) -> bool:
        """Whether it is no task, holds none and is part of none."""
        return node not in self.holders and self.taken.isdisjoint(node.ancestors())

    @cached_property
    def _reading(self) -> str:
        return f"The stories are made of {_named(self.tasks)}."

    @cached_property
    def _is_firm(self) -> bool:
        """Whether the file itself calls most tasks work, by an id, a phase or a heading."""
        if self.structure in (choice.NUMBERED_HEADINGS, choice.STEPS):
            return False
        if self.structure.startswith(choice.SERIES):
            return False
        return 2 * sum(map(self._is_called_work, self.tasks)) > len(self.tasks)

    def _is_called_work(self, task: Node) -> bool:
        if task.level:
            return not is_under_checks(task)
        if any(above.words.kind == "phase" for above in task.ancestors()):
            return True
        return choice.is_named_as_work(task) and not is_a_criterion(task)

    def unexplained(self, headings: list[Node]) -> list[Node]:
        """Those that are in no story, and neither restate the tasks nor are set aside."""
        left = []
        for heading in filter(self.is_outside, headings):
            is_restated = self.survey.summaries.get(heading) in self.taken
            is_restated |= label_of(heading) in self._labels_in_use
            is_context = self.survey.phase_of(heading) in self.holders
            if not (is_restated or is_context or why_not_now(heading) or is_under_checks(heading)):
                left.append(heading)
        return [] if self.survey.refer_to(left, self._names) else left

    @cached_property
    def _names(self) -> set[str]:
        return names_of(self.tasks)

    @cached_property
    def _labels_in_use(self) -> set[object]:
        return {label_of(member) for member in self.survey.series_of if member in self.holders}

    @cached_property
    def _size_of_tasks(self) -> int:
        return self.size(self.tasks)

    def _rival_series(self) -> Iterator[Doubt]:
        for series in self.survey.series:
            rivals = self.unexplained(series.members)
            if len(rivals) < 2 or not self.holders.isdisjoint(series.members):
                continue
            share = self.size(rivals) / max(self._size_of_tasks, 1)
            if series.is_named:
                competes = share > 1 or not self._is_firm
            else:
                competes = share > 0.5 and not self._is_firm
            if competes:
                yield self._rivalry(rivals)
        if self._is_firm or not self.holders.isdisjoint(self.survey.series_of):
            return
        rivals = self.unexplained(self.survey.headings("number"))
        if len(rivals) > 1 and self.size(rivals) > self._size_of_tasks:
            yield self._rivalry(rivals)

    def _rivalry(self, rivals: list[Node]) -> Doubt:
        return Doubt(f"{self._reading} The work may instead be {_named(rivals)}.", tuple(rivals))

    def _gaps_in_a_series(self) -> Iterator[Doubt]:
        """Only a count with a word is surely one of phases, and so only there are gaps filled."""
        bare = bare_phases(self.tasks, self.survey)
        numbered = defaultdict(list)
        for heading in self.survey.headings("number"):
            numbered[heading.parent].append(heading)
        for siblings in numbered.values():
            if 2 * len(self.holders.intersection(siblings)) >= len(siblings):
                bare += [
                    each for each in self.unexplained(siblings) if not each.words.is_about_checks
                ]
        if bare := [heading for heading in bare if self.size([heading])]:
            yield Doubt(
                f"No task is under {_named(bare)}, as there is under others of the same count. "
                "That text may be work, or only background.",
                tuple(bare),
            )

    def _rival_boxes(self) -> Iterator[Doubt]:
        if self.structure == choice.TASK_HEADINGS and self._is_firm:
            return
        if self.structure in (choice.T_IDS, choice.NUMBERED_BOXES, choice.BOXES, choice.LIST):
            return
        rivals = [box for box in self.survey.work if self.is_outside(box) and not why_not_now(box)]
        if rivals:
            yield self._rivalry(rivals)

    def _rival_tables(self) -> Iterator[Doubt]:
        if self.structure == choice.TABLE:
            return
        rows = [
            row
            for table in self.survey.task_tables
            if table.is_understood
            for row in table.rows
            if self.is_outside(row) and not why_not_now(row)
        ]
        has_marks = any(task.boxes() for task in self.tasks)
        still_open = [row for row in rows if row.box and not row.box.ticked]
        if rows and (not has_marks or len(still_open) >= len(self.tasks)):
            text = f"{self._reading} The work, and what is done, may instead be in {_named(rows)}."
            yield Doubt(text, tuple(still_open))

    def _rows_without_a_heading(self) -> Iterator[Doubt]:
        matched = set(self.survey.summaries.values())
        for table in self.survey.tables:
            if table in self._task_tables:
                continue
            rows = [row for row in table.rows if row not in matched and self.is_outside(row)]
            if rows := [row for row in rows if _is_open(row) and not why_not_now(row)]:
                yield Doubt(
                    f"A table sums up the headings, but none fits {_named(rows)}. "
                    "That may be more work, or part of a story.",
                    tuple(rows),
                )

    @cached_property
    def _task_tables(self) -> set[Table]:
        return set(self.survey.task_tables)

    def _remarks(self) -> Iterator[Doubt]:
        """A stressed remark on one heading of several often puts its work off, in any language."""
        headings = [node for node in self.holders if node.level]
        stressed = {node for node in headings if _STRESSED_REMARK.search(node.words.name[-200:])}
        if 2 * len(stressed) >= len(headings):
            return
        to_do = holders_of(
            [task for task in self.tasks if _is_open(task) and not why_not_now(task)]
        )
        if odd := list(stressed & to_do):
            yield Doubt(
                f"The boxes under {_named(odd)} are read as work to do now. "
                "The remark on the heading may put them off."
            )

    def _unknown_statuses(self) -> Iterator[Doubt]:
        if self.structure != choice.TABLE:
            return
        for table in self.survey.task_tables:
            is_any_done = any(row.box and row.box.ticked for row in table.rows)
            if table.unknown and not is_any_done:
                statuses = some(
                    [f'"{shortened(each, 30)}"' for each in dict.fromkeys(table.unknown)], 4
                )
                yield Doubt(
                    f"In the table on line {table.line + 1}, {statuses} is read as not done. "
                    "It may mean done, or the rows may not be tasks."
                )

    def _checks_among_tasks(self) -> Iterator[Doubt]:
        boxes = [task for task in self.tasks if task.box and not task.level]
        boxes = [box for box in boxes if not box.words.id and not why_not_now(box)]
        odd = {box for box in boxes if is_a_criterion(box)}
        in_phases = {task for task in self.tasks if task.level or self.survey.phase_of(task)}
        if 2 * len(in_phases) > len(self.tasks):
            outside = (box for box in boxes if box not in in_phases)
            odd.update(box for box in outside if box.box and not box.box.ticked)
        elif len(self.survey.questions) < len(self.tasks):
            odd.update(self.survey.questions.intersection(boxes))
        if odd and len(odd) < len(self.tasks):
            yield Doubt(
                f"Stories are made of {_named([box for box in boxes if box in odd])}, apart from "
                "the other tasks. That may be criteria, questions or risks, and not work."
            )

    def _checklists_of_phases(self) -> Iterator[Doubt]:
        """A few boxes under a label, after much text, are often a phase's criteria."""
        if self.structure != choice.BOXES:
            return
        by_phase = defaultdict(list)
        for box in self.tasks:
            if phase := self.survey.phase_of(box):
                by_phase[phase].append(box)
        boxes = [box for each in by_phase.values() for box in each]
        labelled = [box for box in boxes if box.lead or box.parent not in by_phase]
        unnamed = [box for box in labelled if not choice.is_named_as_work(box)]
        if 2 * len(unnamed) > len(boxes) and 3 * self.size(boxes) < self.size(by_phase):
            yield Doubt(
                f"{self._reading} They may instead be the criteria of {_named(list(by_phase))}, "
                "whose text is the work."
            )

    def _chapters(self) -> Iterator[Doubt]:
        if self.structure != choice.NUMBERED_HEADINGS:
            return
        if choice.are_chapters(self.tasks, self.survey.root):
            yield Doubt(
                f"{self._reading} They may instead be chapters, of which only some are work."
            )

    def _repeated_headings(self) -> Iterator[Doubt]:
        """A count that starts again may go over the same work, or over something that is none."""
        first: dict[tuple[str, Node | None], Node] = {}
        again = []
        for task in (task for task in self.tasks if task.level and not task.boxes()):
            earlier = first.setdefault((task.words.id, self.survey.phase_of(task)), task)
            if earlier.parent is not task.parent and not (task.parent and task.parent.words.id):
                again.append(task)
        if again:
            yield Doubt(
                f"The count starts again with {_named(again)}. Both counts are read as work, "
                "but one may only sum up or explain the other."
            )

    def _tasks_within_a_task(self) -> Iterator[Doubt]:
        if self.structure != choice.NUMBERED_HEADINGS:
            return
        for task in self.tasks:
            names = Counter(item.words.name for item in task.children if not item.level)
            for name, times in names.most_common(1):
                if times > 2:
                    yield Doubt(
                        f'One story is made of {_named([task])}. It has "{shortened(name, 30)}" '
                        f"{times} times, so it may be that many tasks."
                    )
                    return

    def _several_lists(self, file_name: str) -> Iterator[Doubt]:
        """Headings over plain lists may sort the tasks, or be the tasks, or be chapters."""
        if not self.is_a_plain_list:
            return
        items = [item for item in self.tasks if not (why_not_now(item) or item.words.says_done)]
        lists = {(item.parent, item.lead.name if item.lead else "") for item in items}
        sections = list(dict.fromkeys(item.parent for item in items if item.parent))
        names = [read_wording(file_name), self.survey.root.words]
        is_a_todo = any(words.names_work for words in names)
        is_flat = all(len(section.ancestors()) == 0 for section in sections)
        is_aside = any(section.words.is_an_aside for section in sections)
        if is_aside or (len(lists) > 1 and not (is_a_todo and is_flat)):
            yield Doubt(
                f"{self._reading} They are in {counted(len(lists), 'list')}, of which some may "
                "not be work, or each may be one story."
            )

    def _contradictions(self, status_line: int | None) -> Iterator[Doubt]:
        said_done = {
            phase: box
            for phase, box in self.survey.summaries.items()
            if box in self.summaries and box.box and box.box.ticked
        }
        still_open = defaultdict(list)
        for task in self.tasks:
            if _is_open(task) and not why_not_now(task):
                summary = said_done.get(self.survey.phase_of(task) or task)
                still_open[summary.start if summary else status_line].append(task)
        for line, tasks in still_open.items():
            if line is not None:
                yield Doubt(
                    f"Line {line + 1} says that the work is done, but not the boxes of "
                    f"{_named(tasks)}. These are read as open, and may be done."
                )

    def _much_unexplained(self) -> Iterator[Doubt]:
        if self.structure == choice.STEPS or (self._is_firm and self._has_several_tasks()):
            return
        survey = self.survey
        phases = {survey.phase_of(task) for task in self.tasks if not task.level}
        described = [phase for phase, box in survey.summaries.items() if box in self.taken]
        explained = max(self._size_of_tasks, self.size(filter(None, phases))) + self.size(described)
        items = [item for item in survey.items if self.is_outside(item) and not why_not_now(item)]
        items = [item for item in items if survey.phase_of(item) not in self.holders]
        rest = self.size([survey.root]) - explained
        has_larger_lists = self.structure == choice.BOXES and self.size(items) >= explained
        are_checks = all(task.box and survey.is_a_check(task) for task in self.tasks)
        if has_larger_lists or rest > max(3, explained if are_checks else 3 * explained):
            sections = survey.root.outermost(lambda node: node.level and self.is_outside(node))
            rivals = [node for node in sections if self.size([node]) and not why_not_now(node)]
            where = _named(rivals) if rivals else f"lines 1-{survey.root.end}"
            yield Doubt(
                f"{self._reading} That leaves {counted(rest, 'line')} in no story, so the work may "
                f"instead be in the text of {where}.",
                tuple(rivals),
            )

    def _has_several_tasks(self) -> bool:
        return len(self.tasks) > 1 or not self.tasks[0].level


def _is_open(task: Node) -> bool:
    boxes = [task] if task.box else task.boxes()
    return any(node.box and not node.box.ticked for node in boxes)


def _named(nodes: list[Node]) -> str:
    """As in: the 3 headings from "Phase 1" to "Phase 3" (lines 4-20)."""
    nodes = sorted(nodes, key=lambda node: node.start)
    first, last = (f'"{shortened(node.words.name, 40)}"' for node in (nodes[0], nodes[-1]))
    if len(nodes) == 1:
        return f"{first} (line {nodes[0].start + 1})"
    kind = "headings" if nodes[0].level else "items"
    lines = f"lines {nodes[0].start + 1}-{nodes[-1].start + 1}"
    return f"the {len(nodes)} {kind} from {first} to {last} ({lines})"
