"""Sorting comments into those that a model may read and those that are only listed."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from go_loop.engine.origin import REPLY_MARK, PassedOver
from go_loop.engine.text import quoted
from go_loop.github.gh import Json
from go_loop.github.trust import Trust, name_of
from go_loop.github.visible import plain_text, visible_markdown

_OUR_REPLY = re.compile(REPLY_MARK.format(r"([\w-]+)") + r"\s*\Z")


class Comment(NamedTuple):
    node: Json
    author: str
    text: str
    answers: str  # The id of a story, if this is a reply that go-loop wrote.

    def in_words(self) -> str:
        return f"{self.author} wrote:\n{quoted(self.text)}"


class Comments:
    def __init__(self, trust: Trust, passed_over: list[PassedOver]) -> None:
        self._trust = trust
        self._passed_over = passed_over

    def trusted(self, nodes: Iterable[Json]) -> list[Comment]:
        """Of one conversation. The others are noted as passed over."""
        comments = []
        strangers_lines = set[str]()
        for node in nodes:
            if node.get("state") == "PENDING":  # The person's own draft.
                continue
            reason = "it is hidden" if node["isMinimized"] else self._trust.doubt_about(node)
            if reason:
                self.pass_over(node, reason)
                strangers_lines.update(map(_unquoted, plain_text(node["body"]).split("\n")))
            elif text := _without_quotes(visible_markdown(node["body"]), strangers_lines):
                reply = _OUR_REPLY.search(node["body"])
                answers = reply[1] if reply else ""
                comments.append(Comment(node, name_of(node["author"]), text, answers))
        return comments

    def pass_over(self, node: Json, reason: str) -> None:
        self._passed_over.append(PassedOver(name_of(node["author"]), node["url"], reason))


def _unquoted(line: str) -> str:
    return line.lstrip("> \t").rstrip()


def _without_quotes(text: str, strangers_lines: set[str]) -> str:
    """GitHub's "Quote reply" copies a stranger's words, which may be quoted only to refuse them."""
    kept = []
    for line in text.split("\n"):
        is_theirs = line.startswith(">") and _unquoted(line) in strangers_lines
        if not is_theirs:
            kept.append(line)
    return "\n".join(kept).strip("\n")
