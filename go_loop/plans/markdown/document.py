"""From a Markdown text to its stories."""

from go_loop.engine.errors import Refusal
from go_loop.engine.plan import UNITS, Step
from go_loop.engine.text import unformatted
from go_loop.plans.markdown import choice
from go_loop.plans.markdown.doubts.audit import Audit
from go_loop.plans.markdown.doubts.registry import doubts_of
from go_loop.plans.markdown.formatting import restore_wording
from go_loop.plans.markdown.front_matter import FileFacts, front_matter
from go_loop.plans.markdown.outline import Node, Outline
from go_loop.plans.markdown.phases import account_for_phases
from go_loop.plans.markdown.said_done import note_what_is_said_done
from go_loop.plans.markdown.stories import (
    MarkdownStory,
    give_ids,
    stories_of,
    story_of_lines,
    why_not_now,
)
from go_loop.plans.markdown.survey import Survey
from go_loop.plans.markdown.tasks import find_tasks
from go_loop.plans.markdown.words import Wording, read_wording
from go_loop.plans.prd.layout import refuse_too_many


class Document:
    """The stories of a Markdown text.

    A run gives the stories that it knows and the structure that it found them by. A run that
    stored no structure began with the first that fits, and with no phases added.
    """

    def __init__(self, text: str, unit: str, known: list[Step], structure: str = "") -> None:
        self.fields, first_line = front_matter(text)
        self.outline = Outline(text, first_line)
        self.facts = FileFacts(text, self.outline.offsets[: first_line + 1])
        restore_wording(self.outline.root, known)
        self.survey = Survey(self.outline)
        self.structure = structure if known else choice.best_fit(self.survey)
        self.tasks = find_tasks(self.survey, self.structure or choice.first_fit(self.survey))
        if self.structure:
            account_for_phases(self.tasks, self.survey)
        note_what_is_said_done(self.tasks.nodes, self.survey, self.facts.status)
        self.chosen_unit = unit or self.fields.text(["unit"]).lower()
        usual_unit = "file" if self.facts.is_one_task else self.tasks.usual_unit
        self.unit = self.chosen_unit or usual_unit
        if self.unit not in UNITS:
            raise Refusal(f"its unit is {self.unit[:40]!r}. Make it task, section or file.")
        if self.unit == "file":
            self.stories = self._whole_file(known)
        else:
            self.stories = stories_of(self.tasks, self.unit, self.outline.root)
        refuse_too_many(len(self.stories))
        give_ids(self.stories, known)

    def audit(self, file_name: str = "") -> Audit:
        is_a_todo = read_wording(file_name).names_work or self.outline.root.words.names_work
        return Audit(self.survey, self.tasks, self.facts.status, is_a_todo)

    def _whole_file(self, known: list[Step]) -> list[MarkdownStory]:
        root = self.outline.root
        text = "\n".join(self.outline.lines)
        if not text.strip() and not self.facts.title:
            return []
        node = Node(0, root.end, words=self._title(known), box=self.facts.status, parent=root)
        has_marks = not known[0].has_no_mark if known else self._do_marks_tell()
        story = story_of_lines(node, root.boxes() if has_marks else [])
        if not story.boxes:
            story.identity = unformatted(text)
        return [story]

    def _title(self, known: list[Step]) -> Wording:
        title = read_wording(self.facts.title).name or self.outline.root.words.title
        if known and unformatted(known[0].title) == unformatted(title):
            title = known[0].title
        return Wording(title, title, title, id=self.facts.id if self.facts.is_one_task else "")

    def _do_marks_tell(self) -> bool:
        """In prose, a few ticked boxes do not show that the whole file is done."""
        boxes = [node.box for node in self.survey.boxes if node.box and not why_not_now(node)]
        if self.facts.status or not all(box.ticked for box in boxes):
            return True
        tasks = self.tasks.nodes
        return bool(tasks) and all(task.boxes() for task in tasks) and not doubts_of(self.audit())
