"""Markdown as blocks: a heading, a list item with all under it, a paragraph or a code fence."""

import re
from collections.abc import Iterable, Iterator

_HEADING = re.compile(r"(#{1,6})[ \t]")
_ITEM = re.compile(r"([-*+]|\d+[.)])[ \t]")
_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})")
_BULLET = re.compile(r"\A[-*+][ \t]+")


def split(text: str) -> list[str]:
    blocks: list[str] = []
    lines, gap = iter(text.rstrip().split("\n")), ""
    for line in lines:
        if not line.strip():
            gap += "\n"
            continue
        continues = bool(blocks) and _continues(blocks[-1], line, after_gap=bool(gap))
        # A fence inside a list item needs no tracking: its indent keeps it in the item.
        if (fence := _FENCE.match(line)) and not (continues and _ITEM.match(blocks[-1])):
            line = "\n".join([line, *_rest_of_fence(lines, fence[1])])
        if continues:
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


def append(text: str, block: str) -> str:
    if not text.strip():
        return f"{block}\n"
    last_unindented = re.findall(r"^\S.*", text, re.MULTILINE)[-1:]
    same_list = _ITEM.match(block) and any(map(_ITEM.match, last_unindented))
    return text.rstrip("\n") + ("\n" if same_list else "\n\n") + f"{block}\n"


def join(blocks: Iterable[str]) -> str:
    parts, in_list = [], False
    for block in blocks:
        is_item = bool(_ITEM.match(block))
        parts.append(f"{block}\n" if in_list and is_item else f"\n{block}\n")
        in_list = is_item
    return "".join(parts)[1:]


def missing(blocks: Iterable[str], text: str) -> list[str]:
    """The blocks that the text does not hold, each once."""
    held = "".join(map(_plain, split(text)))
    return list({key: block for block in blocks if (key := _plain(block)) not in held}.values())


def merge(texts: Iterable[str]) -> str:
    """Every block once, in order of first appearance, under the headings that it stood under."""
    sections: dict[tuple[str, ...], dict[str, str]] = {(): {}}
    for text in texts:
        for headings, block in _under_headings(split(text)):
            sections.setdefault(headings, {}).setdefault(_plain(block), block)
    rank = {headings: index for index, headings in enumerate(sections)}
    order = sorted(sections, key=lambda path: [rank[path[: n + 1]] for n in range(len(path))])
    return join(block for headings in order for block in _fullest(sections[headings]))


def _continues(block: str, line: str, after_gap: bool) -> bool:
    if _HEADING.match(block):
        return False
    if line[0] in " \t":
        return True
    starts_block = _HEADING.match(line) or _ITEM.match(line) or _FENCE.match(line)
    return not (after_gap or starts_block or _FENCE.match(block))


def _rest_of_fence(lines: Iterator[str], mark: str) -> Iterator[str]:
    for line in lines:
        yield line
        if line.strip().startswith(mark) and not line.strip().strip(mark[0]):
            return
    yield mark  # Left open, it would swallow whatever is put after it.


def _under_headings(blocks: list[str]) -> Iterator[tuple[tuple[str, ...], str]]:
    above: dict[int, str] = {}
    for index, block in enumerate(blocks):
        # A title says nothing about the blocks below it, so it opens no section.
        if (heading := _HEADING.match(block)) and (index > 0 or heading[1] != "#"):
            level = len(heading[1])
            above = {n: text for n, text in above.items() if n < level} | {level: block.strip()}
        yield tuple(above.values()), block


def _fullest(blocks: dict[str, str]) -> list[str]:
    """Leave out a block that another repeats and adds lines to."""
    beginnings = {key[: end.end()] for key in blocks for end in re.finditer(r"\n(?!\Z)", key)}
    return [block for key, block in blocks.items() if key not in beginnings]


def _plain(block: str) -> str:
    """Whole lines, without the differences that an editor makes."""
    lines = _BULLET.sub("- ", block).split("\n")
    return "".join(f"\n{line.rstrip()}" for line in lines) + "\n"
