"""Reading the reviewer's answer. A "met" counts only if the place that it cites exists."""

import os
import re
from collections.abc import Callable
from typing import Any

from go_loop.backends.question import object_of
from go_loop.engine.evidence import CriterionVerdict
from go_loop.engine.text import one_line, shortened
from go_loop.evidence.change import StoryChange

_VERDICTS = ["met", "unmet", "unclear"]
_FIELDS = {
    "n": {"type": "integer"},
    "verdict": {"type": "string", "enum": _VERDICTS},
    "evidence": {"type": "string"},
    "test": {"type": "string"},
    "reason": {"type": "string"},
}
SCHEMA = object_of({"criteria": {"type": "array", "items": object_of(_FIELDS, ["test"])}})


def read_verdicts(
    answer: dict[str, Any], criteria: list[str], exists: Callable[[str], bool]
) -> list[CriterionVerdict]:
    """One for each criterion, or none if the answer holds no verdict."""
    given = answer.get("criteria")
    if not isinstance(given, list):
        return []
    rows = [row for row in given if isinstance(row, dict) and row.get("verdict") in _VERDICTS]
    if not rows:
        return []
    verdicts = []
    for n, criterion in enumerate(criteria, 1):
        on_this_one = [row for row in rows if str(row.get("n")) == str(n)]
        verdicts.append(_verdict(n, shortened(one_line(criterion), 300), on_this_one, exists))
    return verdicts


def _verdict(
    n: int, criterion: str, rows: list[dict[str, Any]], exists: Callable[[str], bool]
) -> CriterionVerdict:
    if len({row["verdict"] for row in rows}) != 1:
        reason = "It gave no single answer on this one."
        return CriterionVerdict(n, criterion, "unclear", reason=reason)
    row = rows[0]
    place = _text(row, "evidence")
    if row["verdict"] == "met" and not exists(place):
        reason = f'It said "met", but cited "{place[:200]}", which is no place in the work.'
        return CriterionVerdict(n, criterion, "unclear", reason=reason)
    reason = shortened(_text(row, "reason"), 1000)
    test = _text(row, "test")[:700]
    return CriterionVerdict(n, criterion, row["verdict"], place[:200], reason, test)


def _text(row: dict[str, Any], key: str) -> str:
    return one_line(str(row.get(key) or ""))


def read_citation(citation: str) -> tuple[str, int] | None:
    """The path and the line of "path:line"."""
    found = re.match(r"`?(.{1,1000}?):L?([1-9]\d{0,8})\b", citation.strip())
    if not found or "\0" in found[1]:
        return None
    return found[1], int(found[2])


def is_place_in(change: StoryChange, citation: str) -> bool:
    place = read_citation(citation)
    if not place:
        return False
    path = os.path.relpath(change.tree / place[0], change.tree)
    if path.startswith("../") or path in change.not_work:
        return False
    return change.has_line(path, place[1])
