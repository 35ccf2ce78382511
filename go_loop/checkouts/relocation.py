"""Rewriting the paths of the person's folders to those of their counterparts in a scratch copy."""

import os
import re
from pathlib import Path


class Relocation:
    def __init__(self, counterparts: dict[Path, Path]) -> None:
        self._counterparts = {str(theirs): str(ours) for theirs, ours in counterparts.items()}
        # A folder may lie inside another, and then the inner one must win.
        longest_first = sorted(self._counterparts, key=len, reverse=True)
        either = "|".join(map(re.escape, longest_first))
        self._pattern = re.compile(rf"(?<![\w.])(?:{either})(?![\w.-])")

    def in_text(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._counterparts[found[0]], text)

    def of_path(self, path: str) -> str:
        """Also for a path that leads into one of the folders through a link outside it."""
        moved = self.in_text(path)
        if moved != path or not os.path.isabs(path):
            return moved
        real = os.path.realpath(path)
        moved = self.in_text(real)
        return path if moved == real else moved

    def of_link(self, link: Path) -> str:
        """Where a copy of the link has to lead."""
        target = os.path.normpath(link.parent / os.readlink(link))
        return self.of_path(target)
