"""The places where a story's own source says that it is not finished."""

import re
from collections import Counter

from go_loop.engine.text import one_line, shortened
from go_loop.evidence.change import MOST_FILES_READ, StoryChange

_PROSE = (".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc")
_UNFINISHED = re.compile(
    # In a comment, since a product may well have a status called TODO.
    r"(?:#|//|/\*|^\s*\*|--|\"\"\"|^\s*(?=(?:TODO|FIXME):))[^\"'`]{0,80}?\b(?:TODO|FIXME)\b(?!\.\w)"
    r"|\b(?:todo|unimplemented)!\("
    r"|\b(?:raise|throw|panic|errors\.New|Errorf)\b.{0,80}"
    r"(?i:not ?(?:yet )?implemented|unimplemented|\bTODO\b[\"':])"
)


def unfinished_lines(change: StoryChange) -> list[str]:
    """Each added `TODO`, `FIXME` or not-implemented error, as "path:line: text"."""
    sources = [file for file in change.files if file.role == "source" and not file.is_generated]
    added = []
    removed: Counter[str] = Counter()
    for file in [file for file in sources if not file.path.endswith(_PROSE)][:MOST_FILES_READ]:
        if file.edit and not any(map(_is_unfinished, "\n".join(file.edit).splitlines())):
            continue  # That spares asking git for its patch.
        new_lines, old_lines = change.changed_lines(file)
        added += [(file.path, line) for line in new_lines if _is_unfinished(line.text)]
        removed.update(line.text.strip() for line in old_lines if _is_unfinished(line.text))
    found = []
    for path, line in added:
        if removed[line.text.strip()]:  # It has only moved.
            removed[line.text.strip()] -= 1
        else:
            found.append(f"{path}:{line.number}: {shortened(one_line(line.text), 120)}")
    return found


def _is_unfinished(line: str) -> bool:
    return bool(_UNFINISHED.search(line[:500]))
