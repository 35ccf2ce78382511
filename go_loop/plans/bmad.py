"""BMAD's `sprint-status.yaml`: one key for each story, whose value is its status."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from go_loop.engine.errors import Refusal
from go_loop.engine.plan import Flag, OtherSection, Plan, Step
from go_loop.engine.text import one_line
from go_loop.plans.files import Edit, edit_file, errors_naming, lines_in, read_plan_text
from go_loop.plans.limits import refuse_oversized_values
from go_loop.plans.prd.fields import Fields
from go_loop.plans.prd.layout import refuse_too_many
from go_loop.plans.prd.reader import BRANCHES, slug
from go_loop.plans.prd.status import is_done, is_set_aside
from go_loop.plans.prd.yaml_syntax import Entry, Mapping, parse_yaml
from go_loop.plans.source import PlanSource, Reading

_STATUSES = re.compile(r"(?<![^\r\n])development_status:")
_EPIC = re.compile(r"epic-(?P<number>[^-]+)(?P<rest>-.*)?")
_NUMBERED = re.compile(r"(?P<id>\d+[a-z]?(?:[-.]\d+[a-z]?){1,2}?)-(?P<words>.+)")
_WHERE_EPICS_ARE = ("epics.md", "../planning-artifacts/epics.md", "../epics.md")


def is_sprint_status(text: str) -> bool:
    return bool(_STATUSES.search(text))


@dataclass
class _Story:
    id: str
    title: str
    entry: Entry
    status: Fields


@dataclass
class SprintStatus(PlanSource):
    path: str

    def read(self) -> Reading:
        path = Path(os.path.abspath(self.path))
        text = read_plan_text(path)
        with errors_naming(path):
            document = parse_yaml(text)
            stories = _stories(document)
            top = Fields(document)
            verify = top.verify("the top level")
        title = one_line(top.text(["project"])) or path.stem
        epics = [os.path.normpath(path.parent / name) for name in _WHERE_EPICS_ARE]
        plan = Plan(
            mode="prd",
            format="bmad",
            name=slug(title, "sprint"),
            title=title,
            steps=[_step(story, text, path.parent) for story in stories],
            path=str(path),
            documents=list(filter(os.path.isfile, epics)),
            verify=verify,
            branch=top.text(BRANCHES),
            other_sections=list(_epics_with_no_story(_statuses(document), stories, text)),
        )
        done = {story.id for story in stories if is_done(story.status)}
        skipped = {story.id for story in stories if is_set_aside(story.status)}
        return Reading(plan, done, skipped)

    def mark(self, steps: list[Step], done: bool) -> None:
        flags = {step.id: step.flag for step in steps}

        def edits(text: str) -> Iterator[Edit]:
            for story in _stories(parse_yaml(text)):
                flag = flags.get(story.id)
                if flag and is_done(story.status) != done:
                    yield story.entry.value_start, story.entry.end, flag.done if done else flag.open

        edit_file(Path(self.path), edits)

    def how_to_mark(self, step: Step) -> str:
        return (
            f"Set `{step.flag.key}: {step.flag.done}` in the plan. Leave the key and the status "
            "of every other story as they are."
        )


def _statuses(document: Any) -> Mapping:
    statuses = document.get("development_status") if isinstance(document, dict) else None
    if not isinstance(statuses, Mapping):
        raise Refusal('development_status has no keys. Add some, as in "1-1-log-in: backlog".')
    return statuses


def _stories(document: Any) -> list[_Story]:
    refuse_oversized_values(document)
    statuses = _statuses(document)
    refuse_too_many(len(statuses))
    stories: dict[str, _Story] = {}
    for entry in statuses.entries:
        if _EPIC.fullmatch(entry.key):  # An epic or its retrospective.
            continue
        key = one_line(entry.key)
        if not entry.is_inline_text or not statuses.get(entry.key):
            raise Refusal(f'{key[:80]} has no status of its own. Write one word, as "backlog".')
        numbered = _NUMBERED.fullmatch(key)
        story_id = numbered["id"] if numbered and numbered["id"] not in stories else key
        if story_id in stories:
            raise Refusal(f"two stories have the id {story_id[:80]}. Give each its own.")
        words = (numbered["words"] if numbered else key).replace("-", " ")
        status = Fields({"status": statuses[entry.key]})
        stories[story_id] = _Story(story_id, words[:1].upper() + words[1:], entry, status)
    if not stories:
        raise Refusal('it has no stories. Add some, as in "1-1-log-in: backlog".')
    return list(stories.values())


def _step(story: _Story, text: str, folder: Path) -> Step:
    key = story.entry.key
    written = text[story.entry.value_start : story.entry.end]
    flag = Flag(key, written, "backlog") if is_done(story.status) else Flag(key, "done", written)
    source = "It has no story file yet. Look for it in the project's epics."
    for name in (f"{key}.md", f"stories/{key}.md"):
        if os.path.isfile(folder / name):
            source = f"Read {name}, beside the plan: it says what to build, and when that is done."
    return Step(story.id, story.title, details=[source], flag=flag)


def _epics_with_no_story(
    statuses: Mapping, stories: list[_Story], text: str
) -> Iterator[OtherSection]:
    with_stories = {re.split(r"[-.]", story.id)[0] for story in stories}
    line = 1
    counted_to = 0
    for entry in statuses.entries:
        epic = _EPIC.fullmatch(entry.key)
        if not epic or entry.key.endswith("retrospective") or epic["number"] in with_stories:
            continue
        status = Fields({"status": statuses[entry.key]})
        if is_done(status) or is_set_aside(status):
            continue
        line += len(lines_in(text[counted_to : entry.start + 1])) - 1
        counted_to = entry.start
        yield OtherSection(line, one_line(entry.key), "an epic with no stories", True)
