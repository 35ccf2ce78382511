"""The order of the stories: by phase and priority."""

import re
from itertools import groupby

from go_loop.plans.prd.fields import plain
from go_loop.plans.prd.layout import PrdStory

_NUMBER = re.compile(r"(?:p|priority|#)?[ _]?(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
_WORDS = (
    ("blocker", "critical", "urgent", "highest", "veryhigh"),
    ("high", "must", "musthave", "major"),
    ("medium", "med", "mid", "normal", "should", "shouldhave"),
    ("low", "could", "couldhave", "minor", "nicetohave"),
    ("lowest", "verylow", "trivial", "optional"),
)
_RANKS = {word: rank for rank, words in enumerate(_WORDS) for word in words}


def in_order(stories: list[PrdStory]) -> list[PrdStory]:
    """Phases in file order, each sorted by priority. Sub-stories go before their parent."""
    if not stories:
        return []
    parts = {part.id for story in stories for part in story.parts}
    phases = groupby((s for s in stories if s.id not in parts), lambda story: story.route[:-2])
    ranked = (story for _, each in phases for story in _by_priority(list(each)))
    return [each for story in ranked for each in (*in_order(story.parts), story)]


def _by_priority(stories: list[PrdStory]) -> list[PrdStory]:
    """Sort by priority.

    Numbers and words ("high") do not compare, so numbers change places only with numbers, and words
    with words.
    """
    if not any("priority" in story.fields.keys for story in stories):
        return stories
    rated = [(*_priority(story), story) for story in stories]
    ranked = sorted(rated, key=lambda each: each[1])
    queues = {
        kind: iter([story for its_kind, _, story in ranked if its_kind == kind])
        for kind in ("number", "word", "")
    }
    return [*(next(queues[kind]) for kind, _, _ in rated if kind), *queues[""]]


def _priority(story: PrdStory) -> tuple[str, float]:
    text = story.fields.text(["priority"]).casefold()
    if number := _NUMBER.match(text):
        return "number", float(number[1])
    word = plain(text).removesuffix("priority")
    return ("word", _RANKS[word]) if word in _RANKS else ("", 0)
