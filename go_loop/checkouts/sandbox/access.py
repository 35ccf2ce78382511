"""What a confined command may touch. It may read all that the person may."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Access(NamedTuple):
    paths: Sequence[Path]  # It may write beneath these, and reach the Unix sockets there.
    ports: Sequence[int] = ()  # Those of the running servers that it may reach.

    def covers(self, path: Path) -> bool:
        return any(path.is_relative_to(opened) for opened in self.paths)
