"""Refusing a PRD with open work outside its story list, since a run would never do that work."""

import re
from collections.abc import Iterator
from typing import Any

from go_loop.plans.prd.fields import CRITERIA, DESCRIPTIONS, IDS, MAX_DEPTH, TITLES, Fields, plain
from go_loop.plans.prd.layout import (
    ASIDE_PREFIXES,
    GROUPS,
    NESTED_LISTS,
    PrdStory,
    Route,
    objects_of,
    two_story_lists,
)
from go_loop.plans.prd.status import flag_name, is_done, is_set_aside

_WORK_LISTS = (*NESTED_LISTS, "bugs", "defects", "fixes", "bugfixes", "chores", "todo")
# Lists with these names often have ids and statuses too, but they are notes, not work.
_NOTES = re.compile(
    r"(risks|questions|decisions|assumptions|dependencies|requirements|metrics|goals|criteria"
    r"|gates|checks|checklist|tests|testcases|scenarios|history|changelog|approvals|schema)$"
)


def refuse_unread_story_lists(document: Any, stories: list[PrdStory]) -> None:
    read = {story.route for story in stories}
    ancestors = {route[:end] for route in read for end in range(len(route))}

    def open_lists(value: Any, route: Route, depth: int) -> Iterator[Route]:
        if route in read or depth > MAX_DEPTH or not isinstance(value, dict | list):
            return
        if route not in ancestors:
            name = plain(str(route[-1]))
            if name in CRITERIA or name.startswith(ASIDE_PREFIXES) or _NOTES.search(name):
                return
            if isinstance(value, dict) and _is_settled(Fields(value)):
                return
            is_work = name in _WORK_LISTS and isinstance(value, list)
            if name not in GROUPS and any(_is_open(item, is_work) for item in objects_of(value)):
                yield route
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from open_lists(inner, (*route, key), depth if route in ancestors else depth + 1)

    if unread := next(open_lists(document, (), 0), None):
        raise two_story_lists(stories[0].route[:-1], unread)


def _is_settled(item: Fields) -> bool:
    return is_done(item) or is_set_aside(item)


def _is_open(item: Fields, is_a_list_of_work: bool) -> bool:
    if _is_settled(item) or not item.text(IDS + TITLES + DESCRIPTIONS):
        return False
    # `steps` or a flag alone is not enough: user flows have steps, and sample data has flags.
    has_criteria = any(item.get(name) for name in CRITERIA if name != "steps")
    return bool(flag_name(item) or item.text(IDS)) and (has_criteria or is_a_list_of_work)
