"""A PRD in YAML. Its shapes and fields are those of JSON."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from go_loop.engine.errors import Refusal
from go_loop.engine.plan import Flag, Step
from go_loop.plans.files import Edit, edit_file, errors_naming, read_plan_text, spliced
from go_loop.plans.prd.fields import plain
from go_loop.plans.prd.layout import PrdStory, find_stories
from go_loop.plans.prd.needs import refuse_cycles
from go_loop.plans.prd.reader import reading_of
from go_loop.plans.prd.status import FLAG_KEYS, flag_name, is_done, says_done
from go_loop.plans.prd.yaml_syntax import Entry, Mapping, parse_yaml
from go_loop.plans.source import PlanSource, Reading
from go_loop.plans.waves import needs_by_wave

_ABSENT = "(absent)"  # as a flag's open value: the story had no such key
_LINE_END = re.compile(r"\r\n|\r|\n|\Z")


@dataclass
class YamlPrd(PlanSource):
    path: str
    flag_of_a_new_plan = Flag("completed")  # For a file in which no story has a flag yet.

    def yaml_in(self, text: str) -> str:
        """The part of the file that is YAML. It begins where the file does."""
        return text

    def read(self) -> Reading:
        path = Path(self.path)
        text = read_plan_text(path)
        with errors_naming(path):
            text = self.yaml_in(text)
            document = parse_yaml(text)
            stories = _stories(document)
            reading = reading_of(path, document, stories)
            _add_parallel_groups(reading, stories)
        reading.plan.format = "yaml"
        steps = {step.id: step for step in reading.plan.steps}
        has_flags = any(flag_name(story.fields) for story in stories)
        for story in stories:
            flag = steps[story.id].flag if has_flags else self.flag_of_a_new_plan
            steps[story.id].flag = _as_written(flag, story, text)
        return reading

    def mark(self, steps: list[Step], done: bool) -> None:
        flags = {step.id: step.flag for step in steps}
        edit_file(Path(self.path), lambda text: _edits(self.yaml_in(text), flags, done))

    def how_to_mark(self, step: Step) -> str:
        return (
            f"Set `{step.flag.key}: {step.flag.done}` on this story in the plan. Leave the id, "
            "title, criteria and verify of every story as they are, and add no story above it."
        )


def _stories(document: Any) -> list[PrdStory]:
    return find_stories(document, 'a list named "tasks", such as "- title: Add a test"')


def _add_parallel_groups(reading: Reading, stories: list[PrdStory]) -> None:
    """Lower groups go first. A story with none runs alone, after the groups above it."""
    if not any(story.fields.text(["parallelgroup"]) for story in stories):
        return
    ranks: dict[str, tuple[float, int]] = {}
    highest = -math.inf
    for position, story in enumerate(stories, 1):
        group = story.fields.text(["parallelgroup"])
        if group and not re.fullmatch(r"-?[0-9]{1,9}(\.[0-9]{1,9})?", group):
            raise Refusal(f"{story.place} has the parallel_group {group[:40]}. Make it a number.")
        highest = max(highest, float(group or highest))
        ranks[story.id] = (float(group), 0) if group else (highest, position)
    plan = reading.plan
    plan.steps.sort(key=lambda step: ranks[step.id])
    waves = [list(ids) for _, ids in groupby((step.id for step in plan.steps), ranks.get)]
    needs = needs_by_wave(waves, reading.done | reading.skipped)
    for step in plan.steps:
        step.needs = list(dict.fromkeys(step.needs + needs[step.id]))
    plan.declares_needs = True
    refuse_cycles({step.id: step.needs for step in plan.steps})


def _mapping(story: PrdStory) -> Mapping:
    assert isinstance(story.fields.raw, Mapping)
    return story.fields.raw


def _entry(story: PrdStory, name: str) -> Entry | None:
    return next((each for each in _mapping(story).entries if plain(each.key) == name), None)


def _as_written(flag: Flag, story: PrdStory, text: str) -> Flag:
    """The flag's values as YAML, with the present one exactly as the file has it."""
    entry = _entry(story, plain(flag.key))
    written = text[entry.value_start : entry.end] if entry else _ABSENT
    if is_done(story.fields):
        return Flag(flag.key, written if entry else _bare(flag.done), _bare(flag.open))
    return Flag(flag.key, _bare(flag.done), written)


def _bare(json_text: str) -> str:
    word = json.loads(json_text)
    return word if isinstance(word, str) and word.isalpha() else json_text


def _edits(text: str, flags: dict[str, Flag], done: bool) -> list[Edit]:
    stories = _stories(parse_yaml(text))
    changing = [story for story in stories if story.id in flags and is_done(story.fields) != done]
    edits = [e for s in changing for e in _story_edits(text, s, flags[s.id], done)]
    wanted = [done if story.id in flags else is_done(story.fields) for story in stories]
    if edits and "&" in text and not _gives(text, edits, wanted):
        raise Refusal("stories share a flag through an anchor. Give each story a flag of its own.")
    return edits


def _gives(text: str, edits: list[Edit], wanted: list[bool]) -> bool:
    try:
        stories = _stories(parse_yaml(spliced(text, edits)))
    except Refusal:
        return False
    return [is_done(story.fields) for story in stories] == wanted


def _story_edits(text: str, story: PrdStory, flag: Flag, done: bool) -> Iterator[Edit]:
    own, value = plain(flag.key), flag.done if done else flag.open
    for name in FLAG_KEYS[: FLAG_KEYS.index(own)]:
        # The agent added a key that outranks the file's own flag. Null stops it from counting.
        if (other := _entry(story, name)) and says_done(name, story.fields.get(name)) != done:
            yield other.value_start, other.end, "null"
    entry = _entry(story, own)
    if entry and value == _ABSENT:
        yield _removal(text, _mapping(story), entry)
    elif entry and not value:
        yield len(text[: entry.value_start].rstrip()), entry.end, ""
    elif entry:
        yield entry.value_start, entry.end, value if entry.end > entry.value_start else f" {value}"
    elif value != _ABSENT:
        yield _insertion(text, _mapping(story), f"{flag.key}: {value}")


def _insertion(text: str, mapping: Mapping, pair: str) -> Edit:
    """On a new line after the first simple value, or failing that before the first key."""
    first = mapping.entries[0]
    if mapping.in_braces:
        return first.start, first.start, f"{pair}, "
    found = re.search(r"\r\n|\r|\n", text)
    new_line = (found[0] if found else "\n") + " " * first.column
    simple = next((entry for entry in mapping.entries if entry.is_inline_text), None)
    if simple and (end := _LINE_END.search(text, simple.end)):
        return end.start(), end.start(), new_line + pair
    return first.start, first.start, pair + new_line


def _removal(text: str, mapping: Mapping, entry: Entry) -> Edit:
    if entry is mapping.entries[0] and len(mapping.entries) > 1:
        return entry.start, mapping.entries[1].start, ""
    if mapping.in_braces:
        return text.rindex(",", 0, entry.start), entry.end, ""
    line_start = entry.start - entry.column
    return line_start - (2 if text.endswith("\r\n", 0, line_start) else 1), entry.end, ""
