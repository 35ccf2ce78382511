"""Which parser reads a file: Python's own, or one of tree-sitter's grammars."""

import re
from collections.abc import Callable

import tree_sitter_go
import tree_sitter_rust
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

_CODE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs)$")


def is_code(path: str) -> bool:
    """Whether go-loop has a parser for the file."""
    return bool(_CODE.search(path))


def grammar_of(path: str) -> Callable[[], object]:
    """For code that is not Python."""
    if path.endswith(".go"):
        return tree_sitter_go.language
    if path.endswith(".rs"):
        return tree_sitter_rust.language
    # The grammar of TSX reads plain JavaScript too, but not TypeScript's casts, such as `<T>x`.
    if path.endswith("ts"):
        return tree_sitter_typescript.language_typescript
    return tree_sitter_typescript.language_tsx


class Parsed:
    """A syntax tree that gives back the exact text, even where that was no valid UTF-8."""

    def __init__(self, path: str, text: str) -> None:
        self._bytes = text.encode(errors="surrogatepass")
        self.root = Parser(Language(grammar_of(path)())).parse(self._bytes).root_node

    def between(self, start: int, end: int | None = None) -> str:
        return self._bytes[start:end].decode(errors="surrogatepass")

    def text_of(self, node: Node) -> str:
        return self.between(node.start_byte, node.end_byte)
