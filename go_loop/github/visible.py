"""Fetched text as a reader on GitHub saw it. What is hidden there, nobody has vouched for."""

import re
from itertools import groupby

from markdown_it import MarkdownIt

from go_loop.engine.tags import defused
from go_loop.engine.text import one_line, printable

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060-\u2064\ufeff\ud800-\udfff\U000e0000-\U000e0fff]")
# A comment that is never closed hides the rest only if it begins a line.
_CODE_OR_COMMENT = re.compile(
    r"(?P<code>(?<![`\\])(`+)(?!`)[^\n]*?(?<!`)\2(?!`))|<!--.*?-->|^ {0,3}<!--.*", re.S | re.M
)
_PARSER = MarkdownIt("commonmark").disable("inline")


def plain_text(text: str | None) -> str:
    """For text that is no Markdown, such as a log."""
    return defused(printable(_INVISIBLE.sub("", text or "")))


def plain_line(text: str | None) -> str:
    return one_line(plain_text(text))


def visible_markdown(text: str) -> str:
    """Without HTML comments, except in code, where GitHub shows them."""
    text = plain_text(text)
    code = set[int]()
    for token in _PARSER.parse(text):
        if token.type in ("fence", "code_block") and token.map:
            code.update(range(*token.map))
    pieces = []
    for is_code, lines in groupby(enumerate(text.split("\n")), lambda line: line[0] in code):
        piece = "\n".join(line for _, line in lines)
        pieces.append(piece if is_code else _without_comments(piece))
    return defused("\n".join(pieces)).strip("\n").rstrip()


def _without_comments(text: str) -> str:
    return _CODE_OR_COMMENT.sub(lambda found: found["code"] or "", text)
