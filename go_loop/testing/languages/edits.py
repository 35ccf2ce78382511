"""A file's text before and after a change."""

from pathlib import PurePosixPath
from typing import NamedTuple


class Edit(NamedTuple):
    before: str  # empty for a new file
    after: str


def module_name(path: str) -> str:
    """The name by which a file is imported."""
    file = PurePosixPath(path)
    if file.stem in ("__init__", "index", "mod"):
        return file.parent.name
    return file.stem
