"""A Markdown plan, in which the tick is the flag."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from go_loop.engine.plan import Step
from go_loop.plans.files import Edit, edit_file, errors_naming, read_plan_text
from go_loop.plans.markdown.document import Document
from go_loop.plans.markdown.reader import reading_of, why_no_steps
from go_loop.plans.markdown.stories import MarkdownStory
from go_loop.plans.source import NoSteps, PlanSource, Reading


@dataclass
class MarkdownPlan(PlanSource):
    path: str
    unit: str = ""  # If none is given, the file decides.
    known: list[Step] = field(default_factory=list)  # the stories of the contract, in a run
    structure: str = ""  # that the run found them by

    def read(self) -> Reading:
        path = Path(os.path.abspath(self.path))
        text = read_plan_text(path)
        with errors_naming(path):
            document = self._document(text)
            if document.stories:
                return reading_of(document, path)
        raise NoSteps(f"{path}: {why_no_steps(document)}")

    def _document(self, text: str) -> Document:
        document = Document(text, self.unit, self.known, self.structure)
        titles = {step.title for step in self.known}
        if titles and titles.isdisjoint(story.title for story in document.stories):
            return Document(text, self.unit, [])  # The file now holds another plan.
        return document

    def mark(self, steps: list[Step], done: bool) -> None:
        wanted = {step.id: step for step in steps}

        def edits(text: str) -> Iterator[Edit]:
            for story in self._document(text).stories:
                if story.id in wanted and story.is_done != done:
                    yield from mark_edits(story, wanted[story.id], done)

        edit_file(Path(self.path), edits)

    def how_to_mark(self, step: Step) -> str:
        if step.has_no_mark:
            return "Leave the plan as it is: this story has no box, so its commit is your claim."
        if step.flag.key == "status":
            return (
                f"In the plan, set this story's status to {step.flag.done} (each status, if it has "
                "several), and tick any boxes that it has, as [x]. Do not reword, add or delete "
                "a task. Never mark what you did not do."
            )
        boxes = "box" if len(step.boxes) == 1 else "boxes"
        return (
            f"Tick this story's {boxes} in the plan, as [x]. Do not reword, add or delete a task; "
            "a note may go on a line of its own. Never tick what you did not do."
        )


def mark_edits(story: MarkdownStory, step: Step, done: bool) -> Iterator[Edit]:
    return _ticks(story) if done else _unticks(story, step)


def _ticks(story: MarkdownStory) -> Iterator[Edit]:
    for box in (node.box for node in story.boxes):
        if box and not box.ticked:
            yield box.offset, box.offset + len(box.mark), box.tick


def _unticks(story: MarkdownStory, step: Step) -> Iterator[Edit]:
    """The edits that restore the boxes to how they were first read.

    If that would leave the story done, they clear every box.
    """
    marks = [mark.replace("\n", ",") for mark in step.flag.open.split(",")]
    boxes = [node.box for node in story.boxes if node.box]
    before = dict(zip(boxes, marks, strict=True)) if len(marks) == len(boxes) else {}
    deciding = [node.box for node in story.deciding if node.box]
    if all(box.is_tick(before.get(box, box.tick)) for box in deciding):
        before = {}
    for box in boxes:
        yield box.offset, box.offset + len(box.mark), before.get(box, box.blank)
