"""Asking for the gaps between a plan and its branch. One counts only if its line exists."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from go_loop.backends.question import Asker, Question, object_of
from go_loop.engine.errors import Refusal
from go_loop.engine.paths import moved
from go_loop.engine.run import PlanGap, Run
from go_loop.engine.tags import defused
from go_loop.engine.text import one_line, shortened
from go_loop.evidence.change import StoryChange
from go_loop.evidence.final.prompt import final_prompt, lines_of
from go_loop.evidence.review.answer import read_citation

_TEXT = {"type": "string"}
_GAP = {
    "title": _TEXT,
    "criteria": {"type": "array", "items": _TEXT},
    "asked_at": _TEXT,
    "reason": _TEXT,
}
SCHEMA = object_of({"gaps": {"type": "array", "items": object_of(_GAP)}})
_MOST_CRITERIA = 10
_MOST_GAPS_READ = 200


def find_gaps(asker: Asker, change: StoryChange) -> list[PlanGap]:
    """Raises a `Refusal` if there is no verdict."""
    texts = texts_of(asker.run, change.tree)
    prompt = final_prompt(asker.run, change, texts)
    answer = asker.ask(Question("the final review", prompt, SCHEMA))
    return read_gaps(answer, texts, change.tree)


def texts_of(run: Run, tree: Path) -> dict[str, Path]:
    """The plan and its documents, by their path from the tree, or their full path outside it."""
    texts = {}
    for original in filter(None, [run.plan.path, run.plan.spec, *run.plan.documents]):
        path = Path(moved(run, original, str(tree)))
        path = path if path.exists() else Path(original)
        name = path.relative_to(tree) if path.is_relative_to(tree) else path
        texts[str(name)] = path
    return texts


def read_gaps(answer: dict[str, Any], texts: dict[str, Path], tree: Path) -> list[PlanGap]:
    rows = answer.get("gaps")
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise Refusal("the reviewer gave no verdict.")
    gaps: dict[str, PlanGap] = {}
    for row in rows[:_MOST_GAPS_READ]:
        reason = _text(row.get("reason"), 1000)
        title = _text(row.get("title") or reason, 200)
        if not title:
            raise Refusal("the reviewer gave no verdict.")
        given = row.get("criteria")
        criteria = [_text(each, 500) for each in given] if isinstance(given, list) else []
        cited = _text(row.get("asked_at"), 1200)
        line = _existing_line(cited, texts, tree)
        gap = PlanGap(title, criteria[:_MOST_CRITERIA], line or cited[:200], reason, bool(line))
        if title not in gaps or not gaps[title].is_cited:
            gaps[title] = gap
    return list(gaps.values())


def _text(value: object, most: int) -> str:
    """An agent may get it as its story, so none of its tags may count."""
    return defused(shortened(one_line(str(value or "")), most))


def _existing_line(citation: str, texts: dict[str, Path], tree: Path) -> str:
    place = read_citation(citation)
    if not place:
        return ""
    cited, number = place
    for name, path in texts.items():
        if cited == path.name or os.path.normpath(tree / cited) == str(path):
            with suppress(Refusal):  # A document may be no text.
                if number <= len(lines_of(path)):
                    return f"{name}:{number}"
    return ""
