"""Reading a PRD file into a Plan."""

import os
import re
from pathlib import Path
from typing import Any
from unicodedata import normalize

from go_loop.engine.errors import Refusal
from go_loop.engine.plan import Flag, Plan, Step
from go_loop.plans.files import errors_naming, read_plan_text
from go_loop.plans.limits import refuse_oversized_values
from go_loop.plans.prd.fields import DESCRIPTIONS, IDS, TITLES, Fields, plain
from go_loop.plans.prd.groups import groups_of
from go_loop.plans.prd.layout import PrdStory, find_stories
from go_loop.plans.prd.needs import NEEDS, needs_of
from go_loop.plans.prd.order import in_order
from go_loop.plans.prd.status import FLAG_KEYS, SKIP_KEYS, flags_of, is_done
from go_loop.plans.prd.syntax import parse
from go_loop.plans.prd.unread_story_lists import refuse_unread_story_lists
from go_loop.plans.source import Reading

_PLAN_TITLES = ("title", "name", "feature", "featurename", "project", "projectname")
BRANCHES = ("branchname", "branch")
_NOT_NOTES = ("status", "stats", "version", "schemaversion")
_NOT_DETAILS = {*IDS, *FLAG_KEYS, *SKIP_KEYS, *NEEDS, "priority", "model"}


def read_prd(path: Path) -> Reading:
    text = read_plan_text(path)
    with errors_naming(path):
        document, _ = parse(text)
        return reading_of(path, document, find_stories(document))


def reading_of(path: Path, document: Any, stories: list[PrdStory]) -> Reading:
    refuse_oversized_values(document)
    refuse_unread_story_lists(document, stories)
    plan = _plan(Path(os.path.abspath(path)), document, stories)
    done = {story.id for story in stories if is_done(story.fields)}
    return Reading(plan, done, {story.id for story in stories if story.set_aside} - done)


def _plan(path: Path, document: Any, stories: list[PrdStory]) -> Plan:
    top = _top_level(document, stories)
    project = top.get("project")
    title = top.text(_PLAN_TITLES) or (
        Fields(project).text(TITLES) if isinstance(project, dict) else ""
    )
    branch = top.text(BRANCHES)
    folder = path.parent.name if plain(path.parent.parent.name) == "plans" else ""
    name = slug(folder, title, branch.rsplit("/")[-1], path.stem, "prd")
    spec = _declared_spec(path, top.text(["sourcespec"]))
    beside = path.with_name("spec.md")
    shown = top.names_with_text(_PLAN_TITLES, title)
    needs, declares_needs = needs_of(stories, groups_of(document, stories))
    flags = flags_of([story.fields for story in stories])
    steps = {s.id: _step(s, needs[s.id], flag) for s, flag in zip(stories, flags, strict=True)}
    return Plan(
        mode="prd",
        name=name,
        title=" ".join(title.split()) or name,
        steps=[steps[story.id] for story in in_order(stories)],
        path=str(path),
        spec=spec or (str(beside) if os.path.isfile(beside) else ""),
        notes=top.other_lines({*shown, *BRANCHES, *_NOT_NOTES, "sourcespec" if spec else ""}),
        verify=top.verify("the top level"),
        not_run=top.not_run(),
        declares_needs=declares_needs,
        branch=branch,
    )


def _top_level(document: Any, stories: list[PrdStory]) -> Fields:
    """The fields outside the stories: the document's, and those of a wrapper such as "prd"."""
    found: dict[str, Any] = {}
    first = stories[0]
    route = first.route[: len(first.route) - 1 - 2 * len(first.headings)]
    for depth, key in enumerate(route):
        lists = {story.route[depth] for story in stories}
        found |= {name: value for name, value in document.items() if name not in lists}
        document = document[key]
    return Fields(found)


def _step(story: PrdStory, needs: list[str], flag: Flag) -> Step:
    fields = story.fields
    description, criteria = fields.text(DESCRIPTIONS), fields.criteria()
    title = (fields.text(TITLES) or description or "".join(criteria[:1])).split("\n")[0].strip()
    if not title:
        raise Refusal(f'{story.place} does not say what to do. Give it a "title".')
    shown = fields.names_with_text(TITLES + DESCRIPTIONS, title, description)
    part_lists = {plain(str(part.route[len(story.route)])) for part in story.parts}
    details = fields.other_lines({*_NOT_DETAILS, *fields.criteria_names(), *shown, *part_lists})
    within = " > ".join(filter(None, story.headings))
    return Step(
        id=story.id,
        title=title,
        description="" if description == title else description,
        criteria=criteria,
        details=[f"part of: {within}", *details] if within else details,
        verify=fields.verify(story.place),
        not_run=fields.not_run(),
        needs=needs,
        model=fields.text(["model"]),
        flag=flag,
    )


def slug(*names: str) -> str:
    """The first of these names that has letters or digits, in a form for commit subjects."""
    words = (re.findall(r"[^\W_]+", normalize("NFC", name).lower()) for name in names)
    slugs = ("-".join(each)[:40].rstrip("-") for each in words)
    return next(filter(None, slugs))


def _declared_spec(path: Path, declared: str) -> str:
    """The spec's path may be relative to the PRD's folder or any above it in the repository."""
    for folder in path.parents:
        if os.path.isfile(place := folder / declared.replace("\\", "/")):
            return os.path.abspath(place)
        if os.path.exists(folder / ".git"):
            break
    return ""
