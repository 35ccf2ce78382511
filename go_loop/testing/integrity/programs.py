"""The project's own programs that a check runs, such as `python accept.py` or `./smoke.sh -v`.

Such a program may be the product itself, so it is free to change. It only may not stop checking.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from go_loop.testing.manifests import text_or_nothing

_INTERPRETER = re.compile(
    r"python[\d.]*|node|tsx|bun|deno|ruby|perl|php|(?:ba|z|da)?sh|run|env|exec|npx|uv|poetry"
)
_DOES_NOTHING = re.compile(
    r"/?\*|[\"']|(?:import|from|set|echo|printf|print|console\.log)\b|[\W_]*$"
    r"|(?:pass|true);?$"
)
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)")
_SUCCEEDS = re.compile(r"(?:(?:sys|process)\.)?exit(?: 0|\(0?\))?;?$")
_CAN_FAIL = re.compile(r"\b(?:assert|raise\b|throw\b|die\b|exit[ (](?![0)]))")


def read_programs(steps: Iterable[str], folder: Path, root: Path) -> dict[str, str]:
    """The text of each program that the steps run, by its path in the working tree."""
    programs = {}
    folder = folder.resolve()
    for step in steps:
        words = [word.strip("\"'") for word in step.split()[:20]]
        if words[0] == "cd" and os.path.isdir(folder / " ".join(words[1:])):
            folder = folder / " ".join(words[1:])
        name = next((word for word in words if not _comes_before_program(word)), "")
        path = os.path.relpath(os.path.join(folder, name).replace("\0", ""), root)
        text = "" if path.startswith("..") else text_or_nothing(root / path)
        if text and "\0" not in text and "node_modules" not in path:
            programs[path] = text
    return programs


def _comes_before_program(word: str) -> bool:
    return (
        word.startswith("-") or "=" in word or bool(_INTERPRETER.fullmatch(os.path.basename(word)))
    )


def emptied_programs(before: Mapping[str, str], root: Path) -> Iterator[str]:
    for path, text in before.items():
        if not os.path.isfile(root / path):
            continue  # It was renamed, or the check fails.
        was = _code(text)
        now = _code(text_or_nothing(root / path))
        if was and not now:
            yield f"{path}, which a check runs, no longer does anything."
        elif any(map(_CAN_FAIL.search, was)) and not any(map(_CAN_FAIL.search, now)):
            yield f"{path}, which a check runs, no longer has an assertion or a way to fail."


def _code(text: str) -> list[str]:
    """The lines that do something, up to an exit that is always taken."""
    lines = []
    for line in text.splitlines():
        if _SUCCEEDS.match(line):
            break
        line = _COMMENT.split(line)[0].strip()
        if _CAN_FAIL.search(line) or not _DOES_NOTHING.match(line):
            lines.append(line)
    return lines
