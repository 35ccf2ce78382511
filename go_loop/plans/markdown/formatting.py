"""Undoing what a formatter did to a run's stories, so that it does not count as rewording."""

from dataclasses import replace

from go_loop.engine.plan import Step
from go_loop.engine.text import unformatted
from go_loop.plans.markdown.outline import Node
from go_loop.plans.markdown.words import read_wording


def restore_wording(root: Node, known: list[Step]) -> None:
    """Give each node the words that the run knows it by, if only their formatting has changed."""
    if not known:
        return
    spelling = _Spelling(known)
    for node in root.walk():
        words = node.words
        text = spelling.as_known(words.text)
        if text != words.text and node is not root:
            node.words = replace(read_wording(text), says_done=words.says_done)
        node.words.title = spelling.as_known(node.words.title)


class _Spelling:
    def __init__(self, known: list[Step]) -> None:
        self._texts: dict[str, None] = {}
        for step in known:
            lines = [line for box in step.boxes for line in box.split("\n")]
            self._texts |= dict.fromkeys([*step.boxes, *lines, step.title])
            self._texts |= dict.fromkeys(step.place.split(" > "))
        self._by_letters = {unformatted(text): text for text in self._texts}

    def as_known(self, text: str) -> str:
        if text in self._texts:
            return text
        if whole := self._by_letters.get(unformatted(text)):
            return whole
        # A note may have been added on a line of its own.
        return "\n".join(map(self.as_known, text.split("\n"))) if "\n" in text else text
