"""Telling which format a file of stories has, and saying what to do with what cannot be run."""

import os
import re
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.plans.files import read_plan_text
from go_loop.plans.prd.syntax import parse

JSON = ""  # as the plans of earlier releases have it
FORMATS = {
    **dict.fromkeys((".json", ".jsonc", ".jsonl"), JSON),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
}
_URL = re.compile(r"(?i)https?://\S+")


def format_of(path: Path, unit: str = "") -> str:
    """By its name and its content. A file which holds JSON is JSON under any name."""
    named = FORMATS.get(path.suffix.lower())
    if named == JSON and path.suffix.lower() != ".jsonl":
        return JSON
    text = read_plan_text(path).lstrip()
    if text.startswith("{") and '"issue_type"' in text.partition("\n")[0] and named == JSON:
        raise Refusal(
            f"{path} is an export of a beads database, so a mark in it would not last. Write the"
            ' issues that `bd ready` lists into a TODO.md, each as "- [ ] title", and run that.'
        )
    if _holds_json(text):
        return JSON
    if named is None:
        named = JSON if re.match(r'\{|\[\s*[{"]|//', text) else "markdown"
    # A larger unit than the task asks for the headings, whichever tool wrote the file.
    if named == "markdown" and unit not in ("", "task"):
        return named
    return _tool_that_wrote(text, named) or named


def _tool_that_wrote(text: str, syntax: str) -> str:
    """The tool, if it has a way of its own to list stories."""
    from go_loop.plans import bmad, cursor, gsd

    if syntax == "yaml" and bmad.is_sprint_status(text):
        return "bmad"
    if syntax == "markdown" and cursor.is_cursor_plan(text):
        return "cursor"
    if syntax == "markdown" and gsd.is_gsd_plan(text):
        return "gsd"
    return ""


def _holds_json(text: str) -> bool:
    try:
        return isinstance(parse(text)[0], dict | list)
    except (Refusal, RecursionError):
        return False


def is_url(target: str) -> bool:
    return bool(_URL.fullmatch(target))


def has_plan_suffix(target: str) -> bool:
    return os.path.splitext(target)[1].lower() in FORMATS


def url_refusal(url: str) -> Refusal:
    return Refusal(
        f"go-loop fetches only a GitHub issue or pull request, and not {url}. Save it as a file, "
        "and give that."
    )
