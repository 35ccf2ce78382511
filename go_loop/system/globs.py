"""The globs of --protect and --ignore-dirty: git's own rules, at any depth."""

from collections.abc import Callable, Sequence
from functools import cache


def matches(path: str, globs: Sequence[str]) -> bool:
    """Whether a glob names the path, or a folder that holds it."""
    return bool(globs) and _matcher(*globs)(path)


@cache
def _matcher(*globs: str) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    patterns = (glob.removeprefix("./").rstrip("/") for glob in globs)
    anywhere = (each if each.startswith("/") else f"**/{each}" for each in patterns)
    return GitIgnoreSpec.from_lines(anywhere).match_file
