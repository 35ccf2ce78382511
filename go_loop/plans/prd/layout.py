"""Finding the stories in a parsed PRD, however it nests them, and giving each an id."""

from dataclasses import dataclass, field
from typing import Any

from go_loop.engine.errors import Refusal
from go_loop.plans.prd.fields import CRITERIA, IDS, MAX_DEPTH, TITLES, Fields, plain, text_of
from go_loop.plans.prd.status import flag_name, is_set_aside

MAX_STORIES = 10_000
_STORY_LISTS = ("stories", "userstories")
_PART_LISTS = (*_STORY_LISTS, "substories", "childstories")
_LISTS = (*_STORY_LISTS, "features", "tasks")
GROUPS = ("phases", "milestones", "epics", "sprints", "releases", "categories", "sections")
NESTED_LISTS = (*_LISTS, "items", "workitems", "backlog", "tickets", "issues", "todos")
ASIDE_PREFIXES = (
    *("deferred", "future", "postponed", "skipped", "cancel", "dropped", "removed", "outofscope"),
    *("archived", "completed", "done", "example"),
)
_JSON_EXAMPLE = 'a list named "stories", such as {"id": 1, "title": "...", "passes": false}'

Route = tuple[str | int, ...]


@dataclass
class PrdStory:
    fields: Fields
    route: Route  # the keys and indexes that lead to it
    headings: tuple[str, ...]  # titles of the phases or stories that hold it, outermost first
    set_aside: bool
    id: str = ""
    parts: list["PrdStory"] = field(default_factory=list)  # its sub-stories, at any depth

    @property
    def place(self) -> str:
        return f"story {self.id} ({place_of(self.route)})"


def place_of(route: Route) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{text_of(part)}" for part in route)
    return "".join(parts).removeprefix(".") or "the top level"


def find_stories(document: Any, example: str = _JSON_EXAMPLE) -> list[PrdStory]:
    """The stories in file order, with their ids."""
    stories = []
    if isinstance(document, dict):
        stories = _in_document(Fields(document), ())
    elif isinstance(document, list):
        stories = _in_list(document, (), ())
    if not stories:
        raise Refusal(f"it has no stories. Add at least one object to {example}.")
    refuse_too_many(len(stories))
    seen: dict[str, PrdStory] = {}
    for number, story in enumerate(stories, 1):
        key = story.route[-1]
        story.id = story.fields.text(IDS) or (isinstance(key, str) and text_of(key)) or f"#{number}"
        if (first := seen.setdefault(story.id, story)) is not story:
            raise Refusal(
                f"duplicate id {story.id}, at {place_of(first.route)} and {place_of(story.route)}."
                " Give each story its own id."
            )
    return stories


def refuse_too_many(count: int) -> None:
    if count > MAX_STORIES:
        raise Refusal(f"it has more than {MAX_STORIES:,} stories. Split it into several plans.")


def entries_of(value: Any) -> list[tuple[str | int, Any]]:
    """The (index, item) pairs of a list of objects, or the items of an object of objects."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return list(enumerate(value))
    if isinstance(value, dict) and all(isinstance(item, dict) for item in value.values()):
        return list(value.items())
    return []


def objects_of(value: Any) -> list[Fields]:
    return [Fields(item) for _, item in entries_of(value)[:MAX_STORIES] if isinstance(item, dict)]


def _is_work(item: Fields) -> bool:
    return bool(flag_name(item)) or any(item.present(CRITERIA))


def _is_tracked(story: PrdStory) -> bool:
    return _is_work(story.fields) or bool(story.fields.text(IDS))


def _in_document(top: Fields, route: Route) -> list[PrdStory]:
    """Try the usual list names, then a wrapper such as {"prd": {...}}, then any other list."""
    stories = _in_object(top, route, ())
    if any(top.get(name) == [] for name in _LISTS):
        # The story list is empty. Do not run an overview or the deferred stories in its place.
        return stories if any(_is_tracked(s) and not s.set_aside for s in stories) else []
    if stories:
        return stories
    wrapped = [
        _in_document(Fields(value), (*route, key))
        for key, value in top.raw.items()
        if isinstance(value, dict) and len(route) < 2
    ]
    return _only_one(wrapped) or _only_one(
        [
            _in_list(value, (*route, key), ())
            for key, value in top.raw.items()
            if entries_of(value)
            and (
                plain(key) in (*NESTED_LISTS, *GROUPS, "requirements")
                or any(map(_is_work, objects_of(value)))
            )
        ]
    )


def _in_object(holder: Fields, route: Route, headings: tuple[str, ...]) -> list[PrdStory]:
    """The stories of the main list and of extra lists such as setupStories, in file order."""
    lists = {
        key: _in_list(value, (*route, key), headings)
        for key, value in holder.raw.items()
        if entries_of(value) and _is_story_list(plain(key), value, bool(headings))
    }
    main = [each for key, each in lists.items() if not _is_extra(plain(key))]
    # A list with no ids, flags or criteria is only an overview if another list has them.
    chosen = _only_one([each for each in main if any(map(_is_tracked, each))] or main)
    kept = (each for key, each in lists.items() if each is chosen or _is_extra(plain(key)))
    return [story for each in kept for story in each]


def _is_story_list(name: str, value: Any, in_group: bool) -> bool:
    if name in GROUPS:
        return any(map(_holds_list, objects_of(value)))
    if name.endswith(("stories", "tasks")) or name in (NESTED_LISTS if in_group else _LISTS):
        return True
    # Items with an id and `passes` are stories under any name. Ignoring them would lose work.
    tracked = any("passes" in item.keys and item.text(IDS) for item in objects_of(value))
    return tracked and name not in CRITERIA and not name.endswith(("gates", "checks"))


def _is_extra(name: str) -> bool:
    qualified = name.endswith(("stories", "tasks")) and name not in _LISTS
    return qualified or name.startswith(ASIDE_PREFIXES)


def _only_one(lists: list[list[PrdStory]]) -> list[PrdStory]:
    first, *others = [each for each in lists if each] or [[]]
    if others:
        raise two_story_lists(first[0].route[:-1], others[0][0].route[:-1])
    return first


def two_story_lists(one: Route, other: Route) -> Refusal:
    places = f"{place_of(one)} and {place_of(other)}"
    return Refusal(f"it has two story lists, {places}. Merge them, or remove one.")


def _holds_list(item: Fields) -> bool:
    return any(entries_of(item.get(name)) for name in item.present(NESTED_LISTS + GROUPS))


def _is_group(item: Fields, list_name: str) -> bool:
    """Whether this is a phase that holds stories, rather than a story that holds sub-items."""
    if list_name.endswith(("stories", "tasks")) or not _holds_list(item):
        return False
    holds_stories = any(entries_of(item.get(name)) for name in _STORY_LISTS)
    return holds_stories or list_name in GROUPS or not _is_work(item)


def _in_list(value: Any, route: Route, headings: tuple[str, ...]) -> list[PrdStory]:
    name = plain(str(route[-1])) if route else ""
    entries = entries_of(value)
    refuse_too_many(len(entries))
    if len(headings) > MAX_DEPTH:
        raise Refusal(f"{place_of(route)} is nested too deeply. Move its stories up.")
    for key, item in entries:
        if not isinstance(item, dict):
            raise Refusal(f"{place_of((*route, key))} is no story. Make it an object or remove it.")
    items = objects_of(value)
    has_headings = name in GROUPS and any(map(_holds_list, items))
    aside = name.startswith(ASIDE_PREFIXES)
    stories = []
    for (key, _), item in zip(entries, items, strict=True):
        set_aside = aside or is_set_aside(item)
        here, within = (*route, key), (*headings, item.text(TITLES + IDS)[:200])
        if _is_group(item, name):
            inner = _in_object(item, here, within)
            stories += inner
        else:
            inner = _parts(item, here, within)
            stories += inner
            # Leave out an item that is only a heading for its sub-stories, or an empty phase.
            if (_is_work(item) or not inner) and (not has_headings or item.criteria_names()):
                stories.append(PrdStory(item, here, headings, set_aside, parts=inner))
        for story in inner:
            story.set_aside |= set_aside
        refuse_too_many(len(stories))
    return stories


def _parts(item: Fields, route: Route, headings: tuple[str, ...]) -> list[PrdStory]:
    """A story's sub-stories. Each has a flag of its own."""
    return [
        story
        for name, key in item.keys.items()
        if name in _PART_LISTS
        or (name == "children" and any(map(_is_work, objects_of(item.raw[key]))))
        for story in _in_list(item.raw[key], (*route, key), headings)
    ]
