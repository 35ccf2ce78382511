"""The dependencies that a PRD declares between stories and phases, as lists of story ids."""

import re
from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

from go_loop.engine.errors import Refusal
from go_loop.plans.prd.fields import IDS, TITLES, Fields, as_list, plain, text_of
from go_loop.plans.prd.groups import Group
from go_loop.plans.prd.layout import PrdStory
from go_loop.plans.prd.order import in_order
from go_loop.plans.waves import MAX_GROUP_LINKS

NEEDS = ("dependson", "dependencies", "depends", "deps", "blockedby")
_NO_NEED = ("", "none", "na", "null", "false")


def needs_of(stories: list[PrdStory], groups: list[Group]) -> tuple[dict[str, list[str]], bool]:
    """The ids that each story depends on, including those that its phase depends on.

    Also whether the file declares any. If it does not, each story waits for the one before it.
    """
    owners: list[PrdStory | Group] = [*stories, *groups]
    owners = [owner for owner in owners if any(owner.fields.present(NEEDS))]
    if not owners:
        return {story.id: [] for story in stories}, False
    names = _Names(stories, groups)
    needs: dict[str, dict[str, None]] = {story.id: {} for story in stories}
    links = 0
    for owner in owners:
        for target in names.needed_by(owner):
            waiting, needed = _ids(owner), _ids(target)
            if isinstance(owner, Group) or isinstance(target, Group):
                links += len(waiting) * len(needed)
            if links > MAX_GROUP_LINKS:
                raise Refusal(
                    f"at {owner.place}, dependencies of or on whole phases come to more than"
                    f" {MAX_GROUP_LINKS:,} pairs of stories. Name single stories instead,"
                    " or remove them: phases go in file order."
                )
            for id in waiting:
                # A story that depends on its own phase depends on the other stories in it.
                needs[id].update((n, None) for n in needed if n != id or target is owner)
    stories_declare = any(isinstance(owner, PrdStory) for owner in owners)
    declared = stories_declare or any(needs.values())
    if declared:
        for id, implied in _implied(stories, stories_declare):
            if id not in needs[implied]:
                needs[id][implied] = None
        refuse_cycles(needs)
    return {id: list(needed) for id, needed in needs.items()}, declared


def _implied(stories: list[PrdStory], stories_declare: bool) -> Iterator[tuple[str, str]]:
    """A story needs its sub-stories. If only phases declare needs, it needs the previous story."""
    yield from ((story.id, part.id) for story in stories for part in story.parts)
    if not stories_declare:
        for before, story in pairwise(in_order(stories)):
            if before.route[:-1] == story.route[:-1]:
                yield story.id, before.id


def _ids(owner: PrdStory | Group) -> list[str]:
    return owner.members if isinstance(owner, Group) else [owner.id]


def refuse_cycles(needs: Mapping[str, Iterable[str]]) -> None:
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        shown = cycle if len(cycle) <= 10 else [*cycle[:8], "…", cycle[-1]]
        raise Refusal(
            f"dependency cycle: {' needs '.join(shown)}. Remove one of these dependencies."
        ) from error


class _Names:
    """Finds the story or group that a dependency names, by id or by title."""

    def __init__(self, stories: list[PrdStory], groups: list[Group]) -> None:
        self._ids = {story.id: story for story in stories}
        self._routes = {story.route for story in stories}
        self._stories: dict[str, list[PrdStory]] = {}
        self._groups: dict[str, list[Group]] = {}
        for story in stories:
            for name in {story.id.casefold(), story.fields.text(TITLES).casefold()}:
                self._stories.setdefault(name, []).append(story)
        for group in groups:
            for name in {name.casefold() for name in group.names}:
                self._groups.setdefault(name, []).append(group)

    def needed_by(self, owner: PrdStory | Group) -> Iterator[PrdStory | Group]:
        # "1" may be both a phase and a story: a phase then means the phase, a story the story.
        is_phase = owner.route not in self._routes
        for key in owner.fields.present(NEEDS):
            for text in map(_name, as_list(owner.fields.get(key))):
                whole = self._matches(text, is_phase)
                for name in [text] if whole else map(str.strip, re.split("[,;]", text)):
                    matches = self._matches(name, is_phase)
                    # A phase's "dependencies" are often prose, such as "Design sign-off".
                    is_prose = is_phase and key == "dependencies" and not matches
                    if name and len(matches) == 1:
                        yield matches[0]
                    elif plain(name) not in _NO_NEED and not is_prose:
                        fault = "more than one" if matches else "no"
                        raise Refusal(
                            f"{owner.place} depends on {name[:80]}, which names {fault} story or"
                            " phase. Correct the dependency or remove it."
                        )

    def _matches(self, name: str, groups_first: bool) -> list[PrdStory] | list[Group]:
        stories = [self._ids[name]] if name in self._ids else self._stories.get(name.casefold(), [])
        groups = self._groups.get(name.casefold(), [])
        return (groups or stories) if groups_first else (stories or groups)


def _name(dependency: Any) -> str:
    if isinstance(dependency, dict):
        return Fields(dependency).text(IDS) or text_of(dependency)
    return text_of(dependency)
