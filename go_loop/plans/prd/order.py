"""What comes before what: priorities and declared dependencies."""

import re
from graphlib import CycleError, TopologicalSorter
from itertools import groupby
from typing import Any

from go_loop.engine.errors import Refusal
from go_loop.plans.prd.fields import IDS, TITLES, Fields, as_list, plain, text_of
from go_loop.plans.prd.layout import Story

NEEDS = ("dependson", "dependencies", "depends", "deps", "blockedby")
_NO_NEED = ("", "none", "na", "null", "false")
_NUMBER = re.compile(r"(?:p|priority|#)?[ _]?(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
_WORDS = (
    ("blocker", "critical", "urgent", "highest", "veryhigh"),
    ("high", "must", "musthave", "major"),
    ("medium", "med", "mid", "normal", "should", "shouldhave"),
    ("low", "could", "couldhave", "minor", "nicetohave"),
    ("lowest", "verylow", "trivial", "optional"),
)
_RANKS = {word: rank for rank, words in enumerate(_WORDS) for word in words}


def in_order(stories: list[Story]) -> list[Story]:
    """Phase by phase as in the file, and within each by priority."""
    phases = groupby(stories, lambda story: story.route[:-2])
    return [story for _, each in phases for story in _by_priority(list(each))]


def _by_priority(stories: list[Story]) -> list[Story]:
    """Nothing says if "high" beats 2, so each kind is sorted within the places that it holds."""
    rated = [(*_priority(story), story) for story in stories]
    ranked = sorted(rated, key=lambda each: each[1])
    queues = {
        kind: iter([story for its_kind, _, story in ranked if its_kind == kind])
        for kind in ("number", "word", "")
    }
    return [*(next(queues[kind]) for kind, _, _ in rated if kind), *queues[""]]


def _priority(story: Story) -> tuple[str, float]:
    text = story.fields.text(["priority"]).casefold()
    if number := _NUMBER.match(text):
        return "number", float(number[1])
    word = plain(text).removesuffix("priority")
    return ("word", _RANKS[word]) if word in _RANKS else ("", 0)


def needs_of(stories: list[Story]) -> dict[str, list[str]]:
    """The ids that each story declares that it depends on. It may name them by title too."""
    ids = {story.id for story in stories}
    aliases: dict[str, set[str]] = {}
    for story in stories:
        for alias in (story.id, story.fields.text(TITLES)):
            aliases.setdefault(alias.casefold(), set()).add(story.id)
    needs = {story.id: _resolve(story, ids, aliases) for story in stories}
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        shown = cycle if len(cycle) <= 10 else [*cycle[:8], "…", cycle[-1]]
        raise Refusal(
            f"dependency cycle: {' needs '.join(shown)}. Remove one of these dependencies."
        ) from error
    return needs


def _resolve(story: Story, ids: set[str], aliases: dict[str, set[str]]) -> list[str]:
    found: list[str] = []
    for text in (_name(item) for key in NEEDS for item in as_list(story.fields.get(key))):
        whole = text in ids or text.casefold() in aliases
        for name in [text] if whole else map(str.strip, re.split("[,;]", text)):
            matches = {name} if name in ids else aliases.get(name.casefold(), set())
            if name and len(matches) == 1:
                found += matches
            elif plain(name) not in _NO_NEED:
                raise Refusal(
                    f"{story.place} depends on {name[:80]}, which is no story's id."
                    " Correct the dependency or remove it."
                )
    return list(dict.fromkeys(found))


def _name(dependency: Any) -> str:
    if isinstance(dependency, dict):
        return Fields(dependency).text(IDS) or text_of(dependency)
    return text_of(dependency)
