"""Checking a model's outline against the file."""

from typing import Any

from go_loop.engine.errors import Refusal
from go_loop.engine.plan import OutlinePart, PlanOutline
from go_loop.engine.tags import defused
from go_loop.engine.text import one_line, shortened
from go_loop.plans.outlined.page import Page, digest, is_open
from go_loop.plans.prd.reader import slug

_MOST_CHARACTERS = 200  # of a title or a reason


def outline_from(answer: dict[str, Any], page: Page) -> PlanOutline:
    """Raises a `Refusal` that says what is wrong with the answer."""
    stories = _rows(answer.get("stories"))
    others = _rows(answer.get("not_work", []))
    if not stories:
        raise Refusal("the model finds no work in it.")
    parts = [_part(row, row.get("title")) for row in stories]
    other_parts = [_part(row, row.get("reason")) for row in others]
    outline = PlanOutline(page.fingerprints, parts + other_parts)
    check_ranges(outline)
    taken: set[str] = set()
    for part, row in zip(parts, stories, strict=True):
        _name_story(part, page, taken)
        _settle_marks(part, page, row.get("done_line"))
    outline.parts.sort(key=lambda part: part.first)
    return outline


def _rows(value: object) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(row, dict) for row in value):
        raise Refusal("the model gave no outline.")
    return value


def _part(row: dict[str, Any], words: object) -> OutlinePart:
    # An agent gets a title as its story's, so none of its tags may count.
    title = defused(shortened(one_line(str(words or "")), _MOST_CHARACTERS))
    return OutlinePart(row.get("first_line", 0), row.get("last_line", 0), title)


def check_ranges(outline: PlanOutline) -> None:
    """The lines have to exist, and each that has text has to be in exactly one range."""
    count = len(outline.fingerprints)
    covered: set[int] = set()
    for part in outline.parts:
        if type(part.first) is not int or type(part.last) is not int:
            raise Refusal("the model's outline has a line that is no number.")
        if not 1 <= part.first <= part.last <= count:
            lines = f"lines {part.first} to {part.last}"
            raise Refusal(f"the model's outline names {lines}, but the file has {count}.")
        numbers = range(part.first, part.last + 1)
        if twice := covered.intersection(numbers):
            raise Refusal(f"the model's outline has line {min(twice)} twice.")
        covered.update(numbers)
    for number, fingerprint in enumerate(outline.fingerprints, 1):
        if fingerprint and number not in covered:
            raise Refusal(f"the model's outline leaves out line {number}.")


def _name_story(part: OutlinePart, page: Page, taken: set[str]) -> None:
    """The id comes from all of the story's text, so a pass in the log never covers other text."""
    numbers = page.with_text(part.first, part.last)
    if not numbers:
        raise Refusal(f"the model's story at line {part.first} has no text.")
    opening = one_line(page.unticked(numbers[0]))
    node = page.nodes.get(numbers[0])
    own_title = node.words.name if node else ""
    part.title = shortened(own_title or part.title or opening, _MOST_CHARACTERS)
    stem = "-".join(slug(opening, "story").split("-")[:3])[:20].rstrip("-")
    text = "".join(page.fingerprints[number - 1] for number in numbers)
    part.story_id = f"{stem}-{digest(text)[:4]}"
    if part.story_id in taken:
        part.story_id += f"-{part.first}"
    taken.add(part.story_id)


def _settle_marks(part: OutlinePart, page: Page, done_line: object) -> None:
    """An open box outweighs the model's word, and ticks alone do not make a story done."""
    boxes = page.boxes_on(page.with_text(part.first, part.last))
    has_open_boxes = any(map(is_open, boxes))
    if type(done_line) is int and not has_open_boxes and can_say_done(page, done_line):
        part.done_line = done_line
    part.has_mark = has_open_boxes or bool(boxes and part.done_line)


def can_say_done(page: Page, number: int) -> bool:
    if not 1 <= number <= len(page.lines) or not page.fingerprints[number - 1]:
        return False
    return number not in page.nodes or not is_open(page.nodes[number])
