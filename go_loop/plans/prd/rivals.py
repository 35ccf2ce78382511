"""Open work outside the stories, which a run would end without doing."""

import re
from collections.abc import Iterator
from typing import Any

from go_loop.plans.prd.fields import CRITERIA, DESCRIPTIONS, IDS, MAX_DEPTH, TITLES, Fields, plain
from go_loop.plans.prd.layout import (
    ASIDE_PREFIXES,
    GROUPS,
    NESTED_LISTS,
    Route,
    Story,
    objects_of,
    rivalry,
)
from go_loop.plans.prd.status import WORD_KEYS, flag_name, is_done, is_set_aside

_WORK_LISTS = (*NESTED_LISTS, "bugs", "defects", "fixes", "bugfixes", "chores", "todo")
# These often have ids and statuses too, but they describe the work.
_NOTES = re.compile(
    r"(risks|questions|decisions|assumptions|dependencies|requirements|metrics|goals|criteria"
    r"|gates|checks|checklist|tests|testcases|scenarios|history|changelog|approvals|schema)$"
)
_UNFINISHED = re.compile(
    r"todo|open|new|pending|planned|backlog|ready|notstarted|notdone|incomplete"
    r"|inprogress|wip|doing|blocked|(in)?review|fail(ed|ing)"
)


def refuse_rivals(document: Any, stories: list[Story]) -> None:
    read = {story.route for story in stories}
    around = {route[:end] for route in read for end in range(len(route))}

    def rivals(value: Any, route: Route, depth: int) -> Iterator[Route]:
        if route in read or depth > MAX_DEPTH or not isinstance(value, dict | list):
            return
        if route not in around:
            name = plain(str(route[-1]))
            if name in CRITERIA or name.startswith(ASIDE_PREFIXES) or _NOTES.search(name):
                return
            if isinstance(value, dict) and _is_settled(Fields(value)):
                return
            if name not in GROUPS and any(_is_open(item, name) for item in objects_of(value)):
                yield route
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from rivals(inner, (*route, key), depth + (route not in around))

    if rival := next(rivals(document, (), 0), None):
        raise rivalry(stories[0].route[:-1], rival)


def _is_settled(item: Fields) -> bool:
    return is_done(item) or is_set_aside(item)


def _is_open(item: Fields, list_name: str) -> bool:
    if _is_settled(item) or not item.text(IDS + TITLES + DESCRIPTIONS):
        return False
    flag = flag_name(item)
    if flag and (flag not in WORD_KEYS or _UNFINISHED.fullmatch(plain(item.text([flag])))):
        return True
    # User flows and recipes have steps too.
    has_criteria = any(item.get(name) for name in CRITERIA if name != "steps")
    return bool(flag or item.text(IDS)) and (has_criteria or list_name in _WORK_LISTS)
