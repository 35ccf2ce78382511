"""Markdown as blocks: a heading, a list item with all under it, a paragraph or a code fence."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import NamedTuple

from go_loop.workspaces.layout import layout_of

_HEADING = re.compile(r"(#{1,6})[ \t]")
_ITEM = re.compile(r"([-*+]|\d+[.)])[ \t]")
_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`\n]*$)|~{3,})", re.MULTILINE)
_BULLET = re.compile(r"\A[-*+][ \t]+")
_ANNOUNCES = re.compile(r"[:：][*_\s]*\Z")
_LEARNED = "## Learned"
# A block is the context of the following blocks with a higher rank. Headings rank 1 to 6.
_PARAGRAPH, _ANNOUNCING_ITEM, _PLAIN_ITEM, _EXHIBIT, _INDENTED = range(7, 12)


class _Node(NamedTuple):
    block: str
    below: dict[str, "_Node"]


def split(text: str) -> list[str]:
    lines = text.rstrip().split("\n")
    layout = layout_of(lines)
    if layout.missing_fence:  # An open code fence would swallow whatever is put after it.
        lines.append(layout.missing_fence)
    blocks: list[str] = []
    gap = ""
    for number, line in enumerate(lines):
        if number in layout.fenced:
            blocks[-1] += f"\n{line}"
        elif not line.strip():
            gap += "\n"
            continue
        elif blocks and _continues(blocks[-1], line, number in layout.starts):
            blocks[-1] += f"\n{gap}{line}"
        else:
            blocks.append(line)
        gap = ""
    return blocks


def as_item(note: str) -> str:
    """A note as one list item, whatever its lines hold."""
    first, *rest = note.strip().splitlines()
    lines = [f"- {_BULLET.sub('', first)}", *(f"  {line}" for line in rest)]
    return "\n".join(line.rstrip() for line in lines)


def under_own_heading(text: str) -> str:
    """Add a heading for new notes if needed.

    A note must not read as a part of "Never run:" or another last section.
    """
    contexts = [block for block in split(text) if _rank(block) <= _PARAGRAPH]
    if not contexts:
        return text
    last = contexts[-1]
    is_section = 1 < _rank(last) < _PARAGRAPH and last.strip() != _LEARNED
    if is_section or _announces(last):
        return append(text, _LEARNED)
    return text


def append(text: str, block: str) -> str:
    if not text.strip():
        return f"{block}\n"
    last_unindented = re.findall(r"^\S.*", text, re.MULTILINE)[-1:]
    same_list = _ITEM.match(block) and any(map(_ITEM.match, last_unindented))
    gap = "\n" if same_list else "\n\n"
    return text.rstrip("\n") + f"{gap}{block}\n"


def join(blocks: Iterable[str]) -> str:
    parts = []
    in_list = False
    for block in blocks:
        is_item = bool(_ITEM.match(block))
        parts.append(f"{block}\n" if in_list and is_item else f"\n{block}\n")
        in_list = is_item
    return "".join(parts)[1:]


def missing(blocks: Iterable[str], text: str) -> list[str]:
    """The blocks that the text does not hold, each once."""
    held = "".join(map(_plain, split(text)))
    by_plain_form = {_plain(block): block for block in blocks}
    return [block for plain, block in by_plain_form.items() if plain not in held]


def merge(texts: Iterable[str]) -> str:
    """Every block once in each context: under the same headings, lead-in and parent item."""
    root = _Node("", {})
    copies = [_with_announced(split(text)) for text in texts]
    for blocks in _with_title(copies):
        above = [root]
        for block in blocks:
            while above[-1] is not root and _rank(above[-1].block) >= _rank(block):
                above.pop()
            node = above[-1].below.setdefault(_plain(block), _Node(block, {}))
            above.append(node)
    return join(_flatten(root))


def _continues(block: str, line: str, starts_in_markdown: bool) -> bool:
    """What people mean differs from Markdown for an indented line, and for a lead-in."""
    if _HEADING.match(block):
        return False
    if line[0] in " \t":
        return True
    if _rank(block) != _PARAGRAPH and (_ANNOUNCES.search(line) or line.startswith("**")):
        return False  # the lead-in of the next list, typed with no empty line before it
    return not starts_in_markdown


def _rank(block: str) -> int:
    if heading := _HEADING.match(block):
        return len(heading[1])
    if _ITEM.match(block):
        return _ANNOUNCING_ITEM if _ANNOUNCES.search(block) else _PLAIN_ITEM
    if block[0] in " \t":
        return _INDENTED
    return _EXHIBIT if _FENCE.match(block) or block[0] in "|>" else _PARAGRAPH


def _announces(block: str) -> bool:
    return _rank(block) == _PARAGRAPH and bool(_ANNOUNCES.search(block))


def _with_announced(blocks: list[str]) -> list[str]:
    """A paragraph that ends in a colon is one block with the paragraph after it."""
    joined: list[str] = []
    for block in blocks:
        if joined and _announces(joined[-1]) and _rank(block) == _PARAGRAPH:
            joined[-1] += f"\n\n{block}"
        else:
            joined.append(block)
    return joined


def _with_title(copies: list[list[str]]) -> list[list[str]]:
    """Titles that share a word, as "Notes" and "Team notes" do, stand above all the copies."""
    all_titles = []
    bodies = []
    for blocks in copies:
        body = list(dropwhile(_is_title, blocks))
        if any(map(_is_title, body)):
            return copies
        bodies.append(body)
        all_titles += [block.strip() for block in blocks if _is_title(block)]
    titles = list(dict.fromkeys(all_titles))
    words = [set(re.findall(r"\w+", title.lower())) for title in titles]
    if not titles or not set.intersection(*words):
        return copies
    return [[*titles, *body] for body in bodies]


def _is_title(block: str) -> bool:
    return _rank(block) == 1


def _flatten(parent: _Node) -> Iterator[str]:
    def place(node: _Node) -> tuple[int, bool]:
        """A sort key, so that no block follows a sibling that would read as its context."""
        return -_rank(node.block), _announces(node.block) and not node.below

    for node in sorted(_fullest(parent.below), key=place):
        yield node.block
        yield from _flatten(node)


def _fullest(siblings: dict[str, _Node]) -> list[_Node]:
    """Leave out a block that a sibling repeats with more lines, or with plain prose before it."""
    repeats = set()
    for key in siblings:
        for line_end in re.finditer(r"\n(?!\Z)", key):
            repeats.add(key[: line_end.end()])
    for block, below in siblings.values():
        if _rank(block) == _PARAGRAPH and block.rstrip().endswith("."):
            repeats.update(below)
    return [node for key, node in siblings.items() if node.below or key not in repeats]


def _plain(block: str) -> str:
    """Whole lines, without the differences that an editor makes."""
    lines = _BULLET.sub("- ", block).split("\n")
    return "".join(f"\n{line.rstrip()}" for line in lines) + "\n"
