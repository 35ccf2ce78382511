"""The phases and epics that hold stories, and the names by which dependencies refer to them."""

from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from typing import Any

from go_loop.plans.prd.fields import IDS, TITLES, Fields, plain, text_of
from go_loop.plans.prd.layout import PrdStory, Route, entries_of, place_of


@dataclass(eq=False)
class Group:
    fields: Fields
    route: Route
    members: list[str] = field(default_factory=list)  # the ids of its stories, at any depth

    @property
    def place(self) -> str:
        return place_of(self.route)

    @property
    def names(self) -> set[str]:
        """For {"id": 1, "name": "Setup: DB"} in `phases`: 1, phase 1, Setup: DB and Setup."""
        *path, key = self.route
        kind = plain(str(path[-1])).removesuffix("s") if path else ""
        id = self.fields.text([*IDS, f"{kind}id", kind, "number"])
        id = id or (text_of(key) if isinstance(key, str) else "")
        title = self.fields.text(TITLES)
        return {id, id and f"{kind} {id}", title, title.partition(":")[0].strip()} - {""}


def groups_of(document: Any, stories: list[PrdStory]) -> list[Group]:
    """Every group that holds stories, and the empty groups in the same lists."""
    groups: dict[Route, Group] = {}
    for story in stories:
        for level in range(len(story.headings), 0, -1):
            route = story.route[: -2 * level]
            if route not in groups:
                for key, item in entries_of(reduce(getitem, route[:-1], document)):
                    sibling = (*route[:-1], key)
                    groups[sibling] = Group(Fields(item), sibling)
            groups[route].members.append(story.id)
    plain_stories = {story.route for story in stories if not story.parts}
    return [group for route, group in groups.items() if route not in plain_stories]
