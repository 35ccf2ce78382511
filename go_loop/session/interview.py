"""Bare /go: the facts from which the model asks the person what to do."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from go_loop.agents import roster
from go_loop.engine.errors import Refusal
from go_loop.engine.messages import interview_on
from go_loop.engine.order import remaining
from go_loop.engine.summaries import open_cases
from go_loop.engine.text import joined
from go_loop.git.listing import all_files
from go_loop.options.request import Request
from go_loop.plans.registry import source_for
from go_loop.runs import lookup
from go_loop.runs.kinds import kind_of
from go_loop.runs.plan.outlines import read_plan
from go_loop.store.place import Place
from go_loop.store.records import Records

MOST_OF_A_KIND = 6
MOST_FROM_PLAN_MODE = 2

_USUAL_PLAN = re.compile(r"(?i)(?<![a-z])(todo|tasks|plans?|prd)(?![a-z])")
_NOT_CURRENT = re.compile(
    r"(?i)(^|/)(archived?|completed|done|templates?|commands|skills|\.github)/"
)


def interview(records: Records) -> str:
    kinds = (_runs(records), _files(records.place.root), _plans(records.place), _agents())
    return interview_on([fact[:400] for kind in kinds for fact in islice(kind, MOST_OF_A_KIND)])


def _runs(records: Records) -> Iterator[str]:
    seen = set()
    finished = []
    for run in lookup.runs_in_this_tree(records):
        target = run.plan.path or run.plan.title
        is_latest = target not in seen
        seen.add(target)
        if is_latest and run.status == "complete":
            finished.append(f"run {run.id}, {run.plan.title}: complete, with nothing to resume")
        elif is_latest:
            left = ""
            if kind_of(run).stories(run):
                left = f"{len(remaining(run))} of {len(run.steps)} stories left, "
            cases = "".join(f"open case {case}, " for case in open_cases(run))
            why = f" ({run.reason})" if run.reason else ""
            yield f"run {run.id}, {run.plan.title}: {left}{cases}{run.status}{why}"
    yield from finished  # Last, so that they crowd out nothing that has work left.


def _files(root: Path) -> Iterator[str]:
    finished = []
    for name in all_files(root):
        lower = name.lower()
        with suppress(Refusal):
            if lower.endswith(".json") and any(
                w in lower for w in ("prd", "plans/", "feature_list")
            ):
                target = source_for("prd", str(root / name)).read()
                total = len(target.plan.steps)
                if left := total - len(target.done | target.skipped):
                    yield f"{target.plan.name}: {left} of {total} stories left, in PRD {name}"
                else:
                    finished.append(f"{target.plan.name}: no story is left, in PRD {name}")
            elif lower.endswith(".toml") and "goal" in lower:
                plan = source_for("goal", str(root / name)).read().plan
                yield f"{plan.name}: {len(plan.criteria)} criteria, in goal file {name}"
    yield from finished


def _plans(place: Place) -> Iterator[str]:
    """Markdown and YAML plans with work left, the newest first."""
    in_project = [place.root / name for name in all_files(place.root) if _may_be_a_plan(name)]
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    from_plan_mode = _newest_first(list(claude.glob("plans/*.md")))[:MOST_FROM_PLAN_MODE]
    for path in _newest_first(in_project) + from_plan_mode:
        if path.name == "plan.md" and path.with_name("tasks.md").exists():
            continue  # That is spec-kit's design, and the work is in the other file.
        with suppress(Refusal):
            reading = read_plan(place, Request(place.root, place.root, "prd", str(path.resolve())))
            total = len(reading.plan.steps)
            where = f"{path}, which plan mode wrote, perhaps for another project"
            where = where if path in from_plan_mode else str(path.relative_to(place.root))
            if reading.plan.doubts:
                yield f"{reading.plan.name}: its stories are not clear yet, in plan {where}"
            elif left := total - len(reading.done | reading.skipped):
                yield f"{reading.plan.name}: {left} of {total} stories left, in plan {where}"


def _may_be_a_plan(name: str) -> bool:
    if name.lower().endswith((".yaml", ".yml")):  # By name alone: Ansible has folders of tasks.
        return bool(_USUAL_PLAN.search(os.path.basename(name))) and not _NOT_CURRENT.search(name)
    is_markdown = name.lower().endswith(".md")
    return is_markdown and bool(_USUAL_PLAN.search(name)) and not _NOT_CURRENT.search(name)


def _newest_first(paths: list[Path]) -> list[Path]:
    return sorted(filter(os.path.isfile, paths), key=os.path.getmtime, reverse=True)


def _agents() -> Iterator[str]:
    for row in map(roster.agent_status, roster.names()):
        yield joined(": ", f"agent {roster.in_a_line(row)}", row["reason"])
