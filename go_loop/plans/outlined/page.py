"""A plan's lines, in the form in which an outline knows them again."""

import zlib
from collections.abc import Sequence
from pathlib import Path

from go_loop.engine.plan import Step
from go_loop.engine.text import unformatted
from go_loop.plans.files import errors_naming, lines_in, read_plan_text
from go_loop.plans.markdown.document import Document
from go_loop.plans.markdown.outline import Node
from go_loop.plans.markdown.stories import why_not_now


class Page:
    """Lines count from 1 here, as they do for the model and the person."""

    def __init__(self, text: str, known: Sequence[Step] = ()) -> None:
        self.document = Document(text, "file", list(known))
        self.lines = lines_in(text)
        root = self.document.outline.root
        self.nodes = {node.start + 1: node for node in root.walk() if node is not root}
        self.fingerprints = [_fingerprint(self.unticked(n)) for n in range(1, len(self.lines) + 1)]

    def unticked(self, number: int) -> str:
        """The line without its box, so that it stays the same when that is ticked."""
        line = self.lines[number - 1]
        node = self.nodes.get(number)
        return node.box.taken_out_of(line) if node and node.box else line

    def with_text(self, first: int, last: int) -> list[int]:
        return [number for number in range(first, last + 1) if self.fingerprints[number - 1]]

    def boxes_on(self, numbers: list[int]) -> list[Node]:
        """Without those that the plan calls optional or puts off."""
        nodes = [self.nodes[number] for number in numbers if number in self.nodes]
        return [node for node in nodes if node.box and not why_not_now(node)]


def read_page(path: Path, known: Sequence[Step] = ()) -> Page:
    text = read_plan_text(path)
    with errors_naming(path):
        return Page(text, known)


def is_open(node: Node) -> bool:
    return bool(node.box and not node.box.ticked)


def digest(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


def _fingerprint(line: str) -> str:
    """Empty for a blank line or a rule."""
    # A formatter also changes bullets, and the dashes of a table.
    words = unformatted(line).replace("-", "").lstrip("+")
    return digest(words)[:6] if words else ""
