"""Bare /go: the facts from which the model asks the person what to do."""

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
from go_loop.plans.registry import source_for
from go_loop.runs import lookup
from go_loop.store.records import Records
from go_loop.system.listing import all_files

MOST_OF_A_KIND = 6


def interview(records: Records) -> str:
    kinds = (_runs(records), _files(records.place.root), _agents())
    return interview_on([fact[:400] for kind in kinds for fact in islice(kind, MOST_OF_A_KIND)])


def _runs(records: Records) -> Iterator[str]:
    seen = set()
    for run in lookup.runs_here(records):
        target = run.plan.path or run.plan.title
        is_latest = target not in seen
        seen.add(target)
        if is_latest and run.status != "complete":
            left = (
                f"{len(remaining(run))} of {len(run.steps)} stories left, "
                if run.plan.has_stories
                else ""
            )
            cases = "".join(f"open case {case}, " for case in open_cases(run))
            why = f" ({run.reason})" if run.reason else ""
            yield f"run {run.id}, {run.plan.title}: {left}{cases}{run.status}{why}"


def _files(root: Path) -> Iterator[str]:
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
            elif lower.endswith(".toml") and "goal" in lower:
                plan = source_for("goal", str(root / name)).read().plan
                yield f"{plan.name}: {len(plan.criteria)} criteria, in goal file {name}"


def _agents() -> Iterator[str]:
    for row in map(roster.agent_status, roster.names()):
        yield joined(": ", f"agent {roster.in_a_line(row)}", row["reason"])
