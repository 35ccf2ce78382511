"""Setting done flags in a PRD without touching any other byte."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from go_loop.engine.plan import Flag, Step
from go_loop.plans.files import Edit, edit_file
from go_loop.plans.prd.fields import plain
from go_loop.plans.prd.layout import Route, find_stories
from go_loop.plans.prd.status import FLAG_KEYS, is_done, says_done
from go_loop.plans.prd.syntax import Member, members, next_token, parse

_INDENT = re.compile(r"(?:\r\n|\r|\n)[ \t]*")
_COMMENT_FOLLOWS = re.compile(r"[ \t,]*[/#]")


def set_flags(path: Path, steps: list[Step], done: bool) -> None:
    """An id that the file lacks is ignored."""
    edit_file(path, lambda text: flag_edits(text, steps, done))


def flag_edits(text: str, steps: list[Step], done: bool) -> Iterator[Edit]:
    flags = {step.id: step.flag for step in steps}
    document, strict = parse(text)

    @cache
    def openings_within(route: Route) -> dict[str | int, int]:
        return {member.key: member.value_start for member in members(strict, opening(route))}

    def opening(route: Route) -> int:
        return openings_within(route[:-1])[route[-1]] if route else next_token(strict, 0)

    for story in find_stories(document):
        if story.id in flags and is_done(story.fields) != done:
            yield from _story_edits(text, strict, opening(story.route), flags[story.id], done)


def _story_edits(text: str, strict: str, opening: int, flag: Flag, done: bool) -> Iterator[Edit]:
    own, value = plain(flag.key), flag.done if done else flag.open
    outranking = FLAG_KEYS[: FLAG_KEYS.index(own)]
    entries = members(strict, opening)
    names = [plain(str(member.key)) for member in entries]
    for name, member in zip(names, entries, strict=True):
        if name == own:
            yield member.value_start, member.end, value
        elif name in outranking and says_done(name, member.value) != done:
            # The agent added a key that outranks the file's own flag. Null stops it from counting.
            yield member.value_start, member.end, "null"
    if own not in names:
        yield _insertion(text, strict, opening, entries, json.dumps(flag.key), value)


def _insertion(
    text: str, strict: str, opening: int, entries: list[Member], key: str, value: str
) -> Edit:
    """Add a key after the last one, spaced like it. If a comment follows that, add it before."""
    if not entries:
        return opening + 1, opening + 1, f"{key}: {value}"
    last = entries[-1]
    space = " " if strict[last.value_start - 1].isspace() else ""
    colon = f" :{space}" if strict[last.key_end].isspace() else f":{space}"
    before = strict[entries[-2].end if len(entries) > 1 else opening : last.start]
    indents = _INDENT.findall(before)
    gap = indents[-1] if indents else space
    if indents and _COMMENT_FOLLOWS.match(text, last.end):
        return last.start, last.start, f"{key}{colon}{value},{gap}"
    return last.end, last.end, f",{gap}{key}{colon}{value}"
