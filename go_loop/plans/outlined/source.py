"""Reading and marking a plan by its outline. A story's boxes are its mark, if it has any."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from textwrap import dedent

from go_loop.engine.plan import (
    BY_OUTLINE,
    Flag,
    LeftOut,
    OtherSection,
    OutlinePart,
    PlanOutline,
    Step,
)
from go_loop.engine.text import one_line, printable, shortened
from go_loop.plans.files import Edit, context_from, edit_file, errors_naming
from go_loop.plans.markdown.outline import Node
from go_loop.plans.markdown.reader import reading_of
from go_loop.plans.markdown.source import MarkdownPlan, mark_edits
from go_loop.plans.markdown.stories import MarkdownStory, why_not_now
from go_loop.plans.outlined.alignment import Alignment
from go_loop.plans.outlined.answer import can_say_done
from go_loop.plans.outlined.page import Page, is_open, read_page
from go_loop.plans.source import NoSteps, PlanSource, Reading

_NEW = "written after the outline was made"


@dataclass
class _Story:
    part: OutlinePart
    numbers: list[int]  # its lines that have text
    boxes: list[Node]
    done_line: int  # Where the line that the model cited is now, if it still holds.

    @property
    def is_done(self) -> bool:
        if self.part.has_mark:
            return bool(self.boxes) and not any(map(is_open, self.boxes))
        return bool(self.done_line)


@dataclass
class OutlinedPlan(PlanSource):
    path: str
    outline: PlanOutline
    known: list[Step] = field(default_factory=list)  # the stories of the contract, in a run

    def read(self) -> Reading:
        path = Path(os.path.abspath(self.path))
        page = read_page(path, self.known)
        alignment = Alignment(self.outline, page.fingerprints)
        stories = _stories(page, alignment)
        if not stories or not page.document.stories:
            raise NoSteps(f"{path}: it has none of the stories of its outline. Start a new run.")
        with errors_naming(path):
            whole = reading_of(page.document, path).plan  # For its name, settings and documents.
        plan = replace(
            whole,
            unit=BY_OUTLINE,
            outline=self.outline,
            steps=[_step(story, page) for story in stories],
            preamble=context_from("\n".join(page.lines[: stories[0].numbers[0] - 1])),
            left_out=list(_left_out(page, stories)),
            other_sections=_other_sections(page, alignment),
        )
        return Reading(plan, {story.part.story_id for story in stories if story.is_done})

    def mark(self, steps: list[Step], done: bool) -> None:
        wanted = {step.id: step for step in steps}

        def edits(text: str) -> Iterator[Edit]:
            page = Page(text)
            for story in _stories(page, Alignment(self.outline, page.fingerprints)):
                step = wanted.get(story.part.story_id)
                if step and story.boxes and story.is_done != done:
                    boxes = story.boxes
                    yield from mark_edits(MarkdownStory(boxes[0], boxes, boxes, [], ""), step, done)

        edit_file(Path(self.path), edits)

    def how_to_mark(self, step: Step) -> str:
        return MarkdownPlan(self.path).how_to_mark(step)


def _stories(page: Page, alignment: Alignment) -> list[_Story]:
    stories = []
    for part, numbers in alignment.lines.items():
        if not part.story_id:
            continue
        boxes = page.boxes_on(numbers) if part.has_mark else []
        done_line = alignment.unchanged.get(part.done_line, 0)
        still_holds = can_say_done(page, done_line)
        stories.append(_Story(part, numbers, boxes, done_line if still_holds else 0))
    return stories


def _step(story: _Story, page: Page) -> Step:
    first = story.numbers[0]
    last = story.numbers[-1]
    to_do = list(filter(is_open, story.boxes)) or story.boxes
    text = "\n".join(page.unticked(number) for number in range(first, last + 1))
    marks = ",".join(node.box.mark for node in story.boxes if node.box)
    said_done = ""
    if story.done_line and story.is_done:
        said_done = f'line {story.done_line}, "{_quote(page, story.done_line)}"'
    return Step(
        id=story.part.story_id,
        title=story.part.title,
        description=printable(dedent(text)).strip(),
        criteria=[node.words.text for node in to_do],
        flag=Flag("box", "[x]", marks),
        boxes=[node.words.text for node in story.boxes],
        by_hand=[node.words.name for node in to_do if node.words.is_by_hand],
        has_no_mark=not story.part.has_mark,
        lines=[first, last],
        said_done=said_done,
    )


def _left_out(page: Page, stories: list[_Story]) -> Iterator[LeftOut]:
    in_stories = {node for story in stories for node in story.boxes}
    for number, node in page.nodes.items():
        if is_open(node) and node not in in_stories:
            reason = why_not_now(node) or "the mark of no story in the outline"
            yield LeftOut(number, _quote(page, number), reason)


def _other_sections(page: Page, alignment: Alignment) -> list[OtherSection]:
    sections = []
    for part, numbers in alignment.lines.items():
        if not part.story_id:
            has_open_boxes = any(map(is_open, page.boxes_on(numbers)))
            reason = part.title or "not work"
            sections.append(_section(page, numbers, reason, has_open_boxes))
    for numbers in alignment.new_passages:
        is_a_note = all(page.lines[number - 1][0].isspace() for number in numbers)  # under an item
        sections.append(_section(page, numbers, _NEW, looks_like_work=not is_a_note))
    return sorted(sections, key=lambda section: section.line)


def _section(page: Page, numbers: list[int], reason: str, looks_like_work: bool) -> OtherSection:
    title = _quote(page, numbers[0]).lstrip("# ")
    return OtherSection(numbers[0], title, reason, looks_like_work, last_line=numbers[-1])


def _quote(page: Page, number: int) -> str:
    return shortened(one_line(page.lines[number - 1]), 100)
