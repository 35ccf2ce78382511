"""`progress.txt` beside the PRD. It is only ever appended to; other text in it is the user's."""

import json
from contextlib import suppress
from pathlib import Path

from go_loop.store.files import append_line, json_lines

HEADER = "# go-loop progress log, version 1: one JSON object a line"
_INHERITED = "# inherited: "
_OUTLINE = "# outline: "


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def append(path: Path, new_rows: list[dict[str, object]]) -> None:
    """Rows that are there already, from before a crash, are not written twice."""
    if not path.parent.is_dir():
        return  # the PRD's folder is gone; the record has it all
    present = set(_content(path).decode(errors="replace").splitlines())
    lines = [HEADER, *(_line(row) for row in new_rows)]
    if missing := [line for line in lines if line not in present]:
        append_line(path, "\n".join(missing))


def _line(row: dict[str, object]) -> str:
    if "inherited" in row:
        return _INHERITED + json.dumps(row["inherited"])
    if "outline" in row:
        return _OUTLINE + json.dumps(row["outline"])
    text = json.dumps(row, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(row)


def rows(path: Path) -> list[dict[str, object]]:
    return [row for row in json_lines(_content(path)) if "story_id" in row]


def outlines(path: Path) -> list[dict[str, object]]:
    """The outlines by which runs have read the plan, the oldest first."""
    start = _OUTLINE.encode()
    lines = [line for line in _content(path).splitlines() if line.startswith(start)]
    return list(json_lines(b"\n".join(line.removeprefix(start) for line in lines)))


def inherited(path: Path) -> set[str]:
    """The stories that go-loop found already marked as done."""
    found: set[str] = set()
    for line in _content(path).decode(errors="replace").splitlines():
        if line.startswith(_INHERITED):
            with suppress(ValueError, TypeError):
                found.update(json.loads(line.removeprefix(_INHERITED)))
    return found
