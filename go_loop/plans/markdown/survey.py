"""What a Markdown file has that could be its tasks: boxes, series, tables and lists."""

import re
from collections import Counter
from functools import cached_property

from go_loop.plans.markdown.outline import Node, Outline
from go_loop.plans.markdown.series import Label, Series, label_of, labels_in, series_among
from go_loop.plans.markdown.tables import Table, status_tables
from go_loop.plans.prd.fields import plain

_STEP_LIST = re.compile(r"(?i)(implementation )?(steps|tasks)|implementation( plan)?")


class Survey:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.root = outline.root
        self.boxes = list(self.root.outermost(lambda node: node.box))
        self.series = series_among([node for node in self.root.walk() if node.level])
        self.series_of = {member: each for each in self.series for member in each.members}

    def headings(self, *kinds: str) -> list[Node]:
        return list(self.root.outermost(lambda node: node.level and node.words.kind in kinds))

    def phase_of(self, node: Node) -> Node | None:
        """The nearest heading above it that belongs to a series."""
        return next((above for above in node.ancestors() if above in self.series_of), None)

    @cached_property
    def counted_boxes(self) -> set[Node]:
        """Such as "Unit 1" and "Unit 2"."""
        return {box for series in series_among(self.boxes) for box in series.members}

    def is_named_as_work(self, node: Node) -> bool:
        """Whether it has an id or a count, or stands under a label such as "Tasks"."""
        if node.words.id or node in self.counted_boxes or re.match(r"\d+-\d", node.words.name):
            return True
        labels = [above.words for above in node.ancestors() if above.level]
        return any(words and words.names_work for words in (node.lead, *labels))

    def is_a_criterion(self, box: Node) -> bool:
        """Whether it stands under a label such as "Acceptance criteria", within its phase."""
        # The plain items that end one counted box's text run on into the next box, as one list.
        if box.lead and box.lead.names_criteria and box not in self.counted_boxes:
            return True
        for above in box.ancestors():
            if above in self.series_of or above.words.id:
                return False
            if above.words.names_criteria:
                return True
        return False

    def is_a_check(self, box: Node) -> bool:
        """Whether a box says how to tell that work is done, rather than what to do."""
        if self.is_a_criterion(box):
            return True
        phase = self.phase_of(box)
        if not phase:
            return is_under_checks(box)
        if any(above.words.names_criteria for above in phase.ancestors()):
            return True
        if phase.words.is_about_checks:
            return False
        above = box.ancestors()
        labels = [node.words for node in above[: above.index(phase)] if node.level]
        if box.lead and box not in self.counted_boxes:
            labels.append(box.lead)
        return any(words.names_tests for words in labels)

    @cached_property
    def questions(self) -> set[Node]:
        """The boxes of those sections in which most boxes ask something."""
        asking = Counter(box.parent for box in self.boxes if re.search(r"[?？]", box.words.name))
        total = Counter(box.parent for box in self.boxes)
        return {box for box in self.boxes if 2 * asking[box.parent] > total[box.parent]}

    @cached_property
    def work(self) -> list[Node]:
        """The boxes that may be tasks."""
        return [box for box in self.boxes if box not in self.questions and not self.is_a_check(box)]

    @cached_property
    def phases(self) -> list[Node]:
        """The outermost "Phase N" headings, without those that only hold a phase's checks."""
        phases = self.headings("phase")
        return [phase for phase in phases if not is_under_checks(phase)] or phases

    def counted(self, word: str) -> list[Node]:
        """The outermost headings with this word and a count."""
        return list(self.root.outermost(lambda node: node.level and label_of(node).word == word))

    @cached_property
    def largest_series(self) -> Series | None:
        """Among those with a word of their own, which are not part of another series."""
        found = [each for each in self.series if not each.is_named]
        found = [each for each in found if not self.phase_of(each.members[0])]
        found = [each for each in found if not is_under_checks(each.members[0])]
        return max(found, key=lambda each: self.outline.size(each.members), default=None)

    @cached_property
    def steps(self) -> list[Node]:
        """The items of a numbered list under a heading such as "Steps"."""
        lists = self.root.outermost(lambda n: n.level and _STEP_LIST.fullmatch(n.words.title))
        return [
            item for each in lists for item in each.children if item.ordinal and item.words.name
        ]

    @cached_property
    def items(self) -> list[Node]:
        """The outermost list items."""
        return list(self.root.outermost(lambda node: not node.level and node.words.name))

    @cached_property
    def is_little_but_a_list(self) -> bool:
        listed = self.outline.size(self.items)
        other = self.outline.size([self.root]) - listed
        return listed > other and (other <= 2 or listed >= 4 * other)

    @cached_property
    def tables(self) -> list[Table]:
        return status_tables(self.outline)

    @cached_property
    def summaries(self) -> dict[Node, Node]:
        """For a counted heading, the box or the row elsewhere in the file that stands for it."""
        found = {}
        by_label = {label_of(member): member for member in reversed(self.series_of)}
        outside = [box for box in self.boxes if not box.level and not self.phase_of(box)]
        for box in outside:
            named = labels_in(box.words.name) | {label_of(box)}
            members = [by_label[label] for label in named if label in by_label]
            if len(members) == 1:
                found[members[0]] = box
        numbered = self.headings("number")
        by_title = {plain(node.words.title): node for node in (*self.series_of, *numbered)}
        words = {series.word for series in self.series}
        for table in self.tables:
            word = next((name for name in table.header if name in words), "")
            for row in table.rows:
                member = _heading_for(row, word, by_label) or by_title.get(plain(row.words.title))
                if member and not member.start < row.start < member.end:
                    found.setdefault(member, row)
        return found

    @cached_property
    def task_tables(self) -> list[Table]:
        """Those with a status column that do not merely sum up the headings."""
        summing_up = set(self.summaries.values())
        return [
            table
            for table in self.tables
            if 2 * len(summing_up.intersection(table.rows)) < len(table.rows)
        ]

    def refer_to(self, headings: list[Node], names: set[str]) -> bool:
        """Whether most of these headings list tasks of these names, which are set out elsewhere."""
        referring = [heading for heading in headings if not names.isdisjoint(self.terms(heading))]
        return 2 * len(referring) > len(headings)

    def terms(self, node: Node) -> list[str]:
        """The words and the list items under a heading, any of which could name a task."""
        text = "\n".join(self.outline.lines[node.start + 1 : node.end])
        items = [each.words.name for each in node.walk() if not each.level]
        return [*re.findall(r"\w+(?:[.-]\w+)+|[A-Z]+\d+", text), *items]


def names_of(tasks: list[Node]) -> set[str]:
    """Their ids and their first lines. A bare number could mean anything."""
    names = {name for task in tasks for name in (task.words.id, task.words.name)}
    return {name for name in names if re.search(r"[^\W\d]", name)}


def _heading_for(row: Node, word: str, by_label: dict[Label, Node]) -> Node | None:
    """The heading that a row names, as "Phase 2", or as "2" in a column headed "Phase"."""
    return by_label.get(label_of(row)) or by_label.get(Label(word, row.words.id or row.words.name))


def is_under_checks(node: Node) -> bool:
    return any(above.level and above.words.is_about_checks for above in node.ancestors())
