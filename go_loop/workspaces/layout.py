"""Where the blocks of a Markdown text start, as markdown-it reads it."""

from dataclasses import dataclass, field

# Only headings, lists, paragraphs and code fences matter. Line numbers must stay those given.
_UNUSED_RULES = [
    "normalize",
    "inline",
    "blockquote",
    "reference",
    "code",
    "html_block",
    "lheading",
    "hr",
]


@dataclass
class Layout:
    """Lines are given by their number, from 0."""

    starts: set[int] = field(default_factory=set)  # Of outermost blocks and list items.
    fenced: set[int] = field(default_factory=set)  # The lines after a code fence's first.
    missing_fence: str = ""  # The line that would close a code fence that is open at the end.


def layout_of(lines: list[str]) -> Layout:
    # A re-feed reads a workspace without splitting it, and the library is slow to load.
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).disable(_UNUSED_RULES)
    layout = Layout()
    for token in parser.parse("\n".join(lines) + "\n"):
        is_outermost_item = token.type == "list_item_open" and token.level == 1
        if not token.map or not (token.level == 0 or is_outermost_item):
            continue
        first, end = token.map
        layout.starts.add(first)
        if token.type == "fence":
            closing_line = first + 1 + token.content.count("\n")
            layout.fenced.update(range(first + 1, closing_line + 1))
            if closing_line == end:
                layout.missing_fence = token.markup
    return layout
