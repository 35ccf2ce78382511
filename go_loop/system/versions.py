"""Refusing a program that is too old."""

import re

from go_loop.engine.errors import Refusal


def require_version(text: str, oldest: tuple[int, ...], fix: str) -> str:
    """`text` is what the program's --version printed. With no number in it, it passes."""
    text = text.strip()[:200]
    found = re.search(r"\d+(?:\.\d+)+", text)
    if found and tuple(map(int, found[0].split("."))) < oldest:
        needed = ".".join(map(str, oldest))
        raise Refusal(f"{text} is too old: go-loop needs {needed} or later. {fix}")
    return text
