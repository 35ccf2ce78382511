"""JavaScript, TypeScript, Go and Rust source, as tree-sitter reads it."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator

from tree_sitter import Language, Node, Parser

from go_loop.testing.languages.tokens import quoted

STRINGS = {
    *("string", "template_string", "regex"),
    *("interpreted_string_literal", "raw_string_literal", "rune_literal"),
    *("string_literal", "char_literal"),
}
COMMENTS = {"comment", "line_comment", "block_comment"}
# Comments and types make no difference to what a test checks.
_IGNORED = {*COMMENTS, "type_annotation", "type_arguments"}
_CASTS = {"as_expression", "satisfies_expression", "non_null_expression"}


class Source:
    """A file's syntax tree, and the tokens under each of its nodes."""

    def __init__(self, text: str, grammar: Callable[[], object]) -> None:
        self._bytes = text.encode(errors="replace")
        self.root = Parser(Language(grammar())).parse(self._bytes).root_node
        self.tokens: list[str] = []
        self._offsets: list[int] = []
        for leaf in _leaves(self.root):
            if token := self._token(leaf):
                self.tokens.append(token)
                self._offsets.append(leaf.start_byte)

    def _token(self, leaf: Node) -> str:
        text = self._bytes[leaf.start_byte : leaf.end_byte].decode(errors="replace").strip()
        if leaf.type in STRINGS:
            return quoted(text.lstrip("bcr#").rstrip("#dgimsuvy")[1:-1])
        if leaf.type == "jsx_text":
            return text and quoted(" ".join(text.split()))
        return "." if text == "?." else text

    def index(self, node: Node) -> int:
        """Where the node starts in `tokens`."""
        return bisect_left(self._offsets, node.start_byte)

    def tokens_of(self, node: Node | None) -> list[str]:
        if node is None:
            return []
        return self.tokens[self.index(node) : bisect_left(self._offsets, node.end_byte)]

    def field(self, node: Node, name: str) -> list[str]:
        return self.tokens_of(node.child_by_field_name(name))


def _leaves(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type in _IGNORED:
            continue
        if node.type in STRINGS or not node.child_count:
            yield node
        else:
            waiting += node.children[:1] if node.type in _CASTS else reversed(node.children)


def children(node: Node | None) -> list[Node]:
    """Without comments and punctuation. Go's list of statements stands for its members."""
    found = [child for child in (node.named_children if node else ()) if child.type not in _IGNORED]
    return children(found[0]) if found and found[0].type == "statement_list" else found


def find(node: Node, kinds: Collection[str], not_in: Collection[str] = ()) -> Iterator[Node]:
    """The nodes of these kinds below this one, in the order of the source."""
    waiting = node.named_children[::-1]
    while waiting:
        node = waiting.pop()
        if node.type in kinds:
            yield node
        if node.type not in not_in:
            waiting += reversed(node.named_children)
