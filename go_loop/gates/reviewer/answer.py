"""Reading the reviewer's answer. A "met" counts only if the place that it cites exists."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from go_loop.engine.review import Finding
from go_loop.engine.text import one_line, shortened

_VERDICTS = ["met", "unmet", "unclear"]
_FIELDS = {
    "n": {"type": "integer"},
    "verdict": {"type": "string", "enum": _VERDICTS},
    "evidence": {"type": "string"},
    "reason": {"type": "string"},
}


def _object_of(fields: Mapping[str, object]) -> dict[str, object]:
    closed = {"required": list(fields), "additionalProperties": False}
    return {"type": "object", "properties": fields, **closed}


SCHEMA = _object_of({"criteria": {"type": "array", "items": _object_of(_FIELDS)}})


def read_findings(text: str, criteria: list[str], exists: Callable[[str], bool]) -> list[Finding]:
    """One for each criterion, or none if the text holds no verdict."""
    rows = _rows_in(text)
    if not rows:
        return []
    return [
        _finding(n, criterion, [row for row in rows if str(row.get("n")) == str(n)], exists)
        for n, criterion in enumerate(criteria, 1)
    ]


def _rows_in(text: str) -> list[dict[str, Any]]:
    """Models like to put a code fence or a sentence around JSON."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        rows = json.loads(text[text.index("{") : text.rindex("}") + 1])["criteria"]
        return [row for row in rows if isinstance(row, dict) and row.get("verdict") in _VERDICTS]
    return []


def _finding(
    n: int, criterion: str, rows: list[dict[str, Any]], exists: Callable[[str], bool]
) -> Finding:
    criterion = shortened(one_line(criterion), 300)
    if len({row["verdict"] for row in rows}) != 1:
        return Finding(n, criterion, "unclear", reason="It gave no single answer on this one.")
    evidence, reason = (one_line(str(rows[0].get(key) or "")) for key in ("evidence", "reason"))
    if rows[0]["verdict"] == "met" and not exists(evidence):
        reason = f'It said "met", but cited "{evidence[:200]}", which is no place in the work.'
        return Finding(n, criterion, "unclear", reason=reason)
    return Finding(n, criterion, rows[0]["verdict"], evidence[:200], shortened(reason, 1000))
