"""Whether a story is done or set aside, and which key and values its file uses for that."""

import json
import re
from collections import Counter
from functools import lru_cache
from typing import Any

from go_loop.engine.plan import Flag
from go_loop.plans.prd.fields import Fields, plain, text_of
from go_loop.plans.prd.syntax import Number

STATUS_KEYS = ("status", "state")
# If a story has several of these keys, the first that is not null decides.
FLAG_KEYS = (
    *("passes", "passed", "passing", "done", "completed", "complete"),
    *("isdone", "iscompleted", "iscomplete", "implemented", *STATUS_KEYS),
)
SKIP_KEYS = ("skip", "skipped", "cancelled", "canceled", "deferred")
_DONE = re.compile(
    r"(dev|development|code|all|fully)?"
    r"(done|completed?|pass(ed|es|ing)?|finished|implemented|verified)"
    r"|closed|resolved|merged|shipped|released|delivered|true|yes"
)
_TICKS = "✅✓✔☑"
_DECORATION = re.compile(rf"[\s_.\ufe0f{_TICKS}-]")
_SET_ASIDE = {
    *SKIP_KEYS,
    *("postponed", "dropped", "abandoned", "obsolete", "descoped", "superseded"),
    *("wontfix", "wontdo", "outofscope"),
}
_OPPOSITES = {"false": "true", "no": "yes", "n": "y", "0": "1", "failing": "passing"}
_OPPOSITES |= {done: not_done for not_done, done in _OPPOSITES.items()}


def says_done(name: str, value: Any) -> bool:
    if not isinstance(value, str):
        return value is True
    word = _DECORATION.sub("", value).casefold()
    if not word:
        return any(tick in value for tick in _TICKS)
    # "passes": 1 means done, but "status": 1 could be any stage of a workflow.
    short_yes = name not in STATUS_KEYS and value.strip().casefold() in ("1", "y", "x")
    return short_yes or bool(_DONE.fullmatch(word))


def flag_name(story: Fields) -> str:
    """The plain name of the key that decides, or "" if the story has no flag yet."""
    for name in story.present(FLAG_KEYS):
        if isinstance(story.get(name), (str, bool)):
            return name
    return ""


def is_done(story: Fields) -> bool:
    name = flag_name(story)
    return says_done(name, story.get(name))


def is_set_aside(story: Fields) -> bool:
    for name in story.present((flag_name(story), *STATUS_KEYS)):
        if isinstance(value := story.get(name), str) and plain(text_of(value)) in _SET_ASIDE:
            return True
    return any(says_done(name, story.get(name)) for name in story.present(SKIP_KEYS))


def flags_of(stories: list[Fields]) -> list[Flag]:
    """Each story's flag. A key or value that a story lacks is the one that most others use."""
    names = [flag_name(story) for story in stories]
    tally = Counter(
        (name, says_done(name, story.get(name)), _json(story.get(name)))
        for name, story in zip(names, stories, strict=True)
        if name and not is_set_aside(story)
    )
    usual = {(name, done): value for (name, done, value), _ in reversed(tally.most_common())}
    flags = {index: _flag(stories[index], name, usual) for index, name in enumerate(names) if name}
    keys = Counter(flag.key for flag in flags.values())
    common = max(keys, key=keys.__getitem__, default="")
    sibling = next((flag for flag in flags.values() if flag.key == common), Flag())
    default = Flag(sibling.key, sibling.done, usual.get((plain(common), False), sibling.open))
    if plain(default.open) in _SET_ASIDE:
        default.open = '"todo"'
    return [flags.get(index, default) for index in range(len(stories))]


def _flag(story: Fields, name: str, usual: dict[tuple[str, bool], str]) -> Flag:
    key, value = story.keys[name], story.get(name)
    if isinstance(value, bool):
        return Flag(key)
    done = says_done(name, value)
    other = usual.get((name, not done)) or _opposite(name, value, done)
    return Flag(key, _json(value), other) if done else Flag(key, other, _json(value))


def _opposite(name: str, value: str, done: bool) -> str:
    word = _OPPOSITES.get(value.lower())
    if word is None or says_done(name, word) == done:
        if name not in STATUS_KEYS:
            return _json(not done)
        word = "todo" if done else "done"
    elif isinstance(value, Number):
        return word
    if value.isupper():
        return _json(word.upper())
    return _json(word.title() if value[:1].isupper() else word)


@lru_cache(maxsize=256, typed=True)
def _json(value: str | bool) -> str:
    if isinstance(value, Number):
        return str(value)
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()
