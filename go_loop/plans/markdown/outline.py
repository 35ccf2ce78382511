"""A Markdown file as a tree of headings and list items, each with its lines and its box."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from go_loop.engine.errors import Refusal
from go_loop.plans.limits import refuse_long_lines
from go_loop.plans.markdown.marks import Box
from go_loop.plans.markdown.words import Wording, read_wording
from go_loop.plans.prd.fields import printable_text

# The parser is slow, so a file that is far too large is refused before it starts.
MAX_LINES = 250_000
MAX_BOXES = 100_000
MAX_ITEMS = 100_000
MAX_LIST_DEPTH = 20

_BOX = r"\[(?P<mark> ?[xX✓✔✅]\ufe0f? ?| {0,2}|[~/>!?-])\](?![(\[])"
_OPENS_WITH_BOX = re.compile(rf"(?:- )?{_BOX}(?P<star>\\?\*(?=\s))?")
_LOOKS_LIKE_A_BOX = re.compile(rf"^[\s>#*+•–\u200b\ufeff\d.)-]*(?!\[\]){_BOX}|\| ?\[[ xX]\]")
_MARKER = r"(?:[-+*]|\d{1,9}[.)])(?:[ \t]+|$)"
_MARKERS = re.compile(rf"[ \t]*(?:{_MARKER}){{1,100}}")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# A quoted box is no task, and the rules for quotes and references can take quadratic time.
_UNUSED_RULES = ["inline", "blockquote", "reference"]
_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).disable(_UNUSED_RULES)
_VERBATIM = {"fence": "in a code block", "code_block": "in a code block", "html_block": "in HTML"}


def _refuse_deep_lists(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    """A rule of the parser that matches nothing, and so sees the start of every block."""
    if state.level > 2 * MAX_LIST_DEPTH:  # A list and its item are a level each.
        depth = f"more than {MAX_LIST_DEPTH} deep"
        raise Refusal(f"its lists are nested {depth} at line {line + 1}. Flatten them.")
    return False


_PARSER.block.ruler.before("code", "depth", _refuse_deep_lists)


def _refuse_many_items(lines: list[str]) -> None:
    """One line can open many items, as `- - - a` does."""
    openings = filter(None, map(_MARKERS.match, lines))
    if sum(len(opening[0].split()) for opening in openings) > MAX_ITEMS:
        raise Refusal(f"it has more than {MAX_ITEMS:,} list items. Split it into several plans.")


def _looks_like_a_box(line: str) -> bool:
    return "[" in line and bool(_LOOKS_LIKE_A_BOX.search(printable_text(line)))


@dataclass(eq=False)
class Node:
    """A heading with all that stands under it, a list item, or the whole document."""

    start: int  # Lines count from 0, and the end is exclusive.
    end: int
    level: int = 0  # of a heading
    ordinal: str = ""  # of an item in a numbered list
    words: Wording = field(default_factory=Wording)
    box: Box | None = None
    header: str = ""  # of a table's row: the names of the columns that its text has
    lead: Wording | None = None  # the line that introduces an item's list, such as "Criteria:"
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)

    def add(self, child: "Node") -> "Node":
        child.parent = self
        self.children.append(child)
        return child

    def ancestors(self) -> list["Node"]:
        """Nearest first, without the document itself."""
        return [self.parent, *self.parent.ancestors()] if self.parent and self.parent.parent else []

    def outermost(self, wanted: Callable[["Node"], object]) -> Iterator["Node"]:
        for child in self.children:
            if wanted(child):
                yield child
            else:
                yield from child.outermost(wanted)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def boxes(self) -> list["Node"]:
        """The nodes that have a box, this one included."""
        return [node for node in self.walk() if node.box]


class Outline:
    def __init__(self, text: str, first_line: int = 0) -> None:
        """The lines before `first_line` are front matter."""
        raw = _LINE.findall(text)
        if len(raw) > MAX_LINES:
            raise Refusal(f"it has more than {MAX_LINES:,} lines. Split it into several plans.")
        refuse_long_lines(text, "it")
        self.offsets = [0, *accumulate(map(len, raw))]  # of each line, in the text
        self.lines = [line.rstrip("\r\n").replace("\xa0", " ") for line in raw]
        self.lines[:first_line] = [""] * first_line
        self.box_lines = [n for n, line in enumerate(self.lines) if _looks_like_a_box(line)]
        if len(self.box_lines) > MAX_BOXES:
            raise Refusal(f"it has more than {MAX_BOXES:,} boxes. Split it into several plans.")
        _refuse_many_items(self.lines)
        self.verbatim: dict[int, str] = {}  # for each line of code or HTML, which of the two
        self.paragraphs: list[tuple[Node, range]] = []  # those outside lists, with their sections
        self.root = Node(0, len(self.lines))
        self._build(_PARSER.parse("\n".join(self.lines)))
        headings = {node.start for node in self.root.walk() if node.level}
        self._take_title()
        self._filled_before = [0]
        for number, line in enumerate(self.lines):
            is_filled = bool(line.strip("-=*_ \t")) and number not in headings
            self._filled_before.append(self._filled_before[-1] + is_filled)

    def size(self, nodes: Iterable[Node]) -> int:
        """The lines of these nodes, without headings, rules and blank lines."""
        before = self._filled_before
        return sum(before[node.end] - before[node.start] for node in nodes)

    def _build(self, tokens: list[Token]) -> None:
        heading, items = self.root, list[Node]()
        lead = None
        for at, token in enumerate(tokens):
            start, end = token.map or (0, 0)
            if token.type == "heading_open" and token.level == 0:
                level = int(token.tag[1])
                while heading.parent and heading.level >= level:
                    heading.end, heading = start, heading.parent
                heading = heading.add(Node(start, self.root.end, level))
                self._read(heading, tokens[at + 1])
            elif token.type == "paragraph_open" and token.level == 0:
                self.paragraphs.append((heading, range(start, end)))
            elif token.type.endswith("list_open") and token.level == 0:
                follows_text = at and tokens[at - 1].type == "paragraph_close"
                lead = (
                    read_wording(tokens[at - 2].content.split("\n")[-1]) if follows_text else None
                )
            elif token.type == "list_item_open":
                holder = items[-1] if items else heading
                items.append(holder.add(Node(start, end, ordinal=token.info, lead=lead)))
                if tokens[at + 1].type in ("paragraph_open", "heading_open"):
                    self._read(items[-1], tokens[at + 2])
            elif token.type == "list_item_close":
                items.pop()
            elif token.type in _VERBATIM:
                self.verbatim |= dict.fromkeys(range(start, end), _VERBATIM[token.type])

    def _read(self, node: Node, inline: Token) -> None:
        text = inline.content
        found = _OPENS_WITH_BOX.match(text)
        if found and inline.map and text[found.end() :].strip():
            node.start, text = inline.map[0], text[found.end() :]
            column = self.lines[node.start].index("[") + 1
            offset = self.offsets[node.start] + column
            node.box = Box(node.start, column, offset, found["mark"], bool(found["star"]))
        node.words = read_wording(text)

    def _take_title(self) -> None:
        """A lone heading above all others is the document's title, and no task or phase."""
        headings = [node for node in self.root.children if node.level]
        if len(headings) == 1 and headings[0].level == 1 and not headings[0].box:
            title = self.root.children.pop()
            self.root.words = Wording(text=title.words.text, title=title.words.name)
            for child in title.children:
                self.root.add(child)
            self.paragraphs = [
                (self.root if section is title else section, lines)
                for section, lines in self.paragraphs
            ]

    def text_of(self, numbers: list[int], boxes: dict[int, Box]) -> str:
        """These lines without these boxes, so that the text stays the same when they are ticked."""
        lines = []
        for number in numbers:
            line = self.lines[number]
            if box := boxes.get(number):
                line = box.taken_out_of(line)
            lines.append(line)
        return "\n".join(lines)
