"""A file as its imports and its other statements, whatever their layout."""

import tokenize
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from go_loop.testing.languages.grammars import Parsed
from go_loop.testing.languages.python_tokens import python_tokens
from go_loop.testing.languages.syntax import COMMENTS, STRINGS
from go_loop.testing.languages.tokens import spell

_STRING = '""'
_PYTHON_LAYOUT = {tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT}
_IMPORTS = {"import_statement", "import_declaration", "use_declaration", "extern_crate_declaration"}
_BLOCKS = {
    *("program", "source_file", "block", "statement_block", "statement_list"),
    *("declaration_list", "class_body"),
}


class Statements(NamedTuple):
    imports: list[str]
    others: list[str]  # Their strings are emptied, since those hold the titles of tests.


def statements_of(path: str, text: str) -> Statements:
    """A statement with a body, such as `if`, comes without the statements of that body."""
    if path.endswith(".py"):
        return _python_statements(text)
    return _tree_statements(Parsed(path, text))


def _python_statements(text: str) -> Statements:
    found = Statements([], [])
    for tokens in _python_lines(text):
        kind = found.imports if tokens[0] in ("import", "from") else found.others
        kind.append(spell(tokens))
    return found


def _python_lines(text: str) -> Iterator[list[str]]:
    line: list[str] = []
    for token in python_tokens(text.removeprefix("\ufeff")):
        # From Python 3.12 on, an f-string comes in parts, such as FSTRING_MIDDLE.
        if "STRING" in tokenize.tok_name[token.type]:
            line.append(_STRING)
        elif token.type in (tokenize.NEWLINE, tokenize.ENDMARKER) or token.string == ";":
            if line:
                yield line
            line = []
        elif token.type not in _PYTHON_LAYOUT:
            line.append(token.string)
    if line:
        yield line


def _tree_statements(parsed: Parsed) -> Statements:
    imports = []
    tokens: dict[int, list[str]] = defaultdict(list)  # by the statement that they belong to
    waiting = [(parsed.root, parsed.root.id)]
    while waiting:
        node, statement = waiting.pop()
        if node.type in COMMENTS or node.type == "package_clause":
            continue
        if node.type in _IMPORTS or _is_require(parsed, node):
            imports.append(" ".join(parsed.text_of(node).split()))
        elif node.type in STRINGS or node.type == "jsx_text":
            tokens[statement].append(_STRING)
            code = [part for part in node.children if part.type == "template_substitution"]
            waiting += [(part, statement) for part in reversed(code)]
        elif not node.child_count:
            tokens[statement].append(parsed.text_of(node).strip())
        elif node.type in _BLOCKS:
            waiting += [(child, child.id) for child in reversed(node.children)]
        else:
            waiting += [(child, statement) for child in reversed(node.children)]
    return Statements(imports, [spell(each) for each in tokens.values()])


def _is_require(parsed: Parsed, node: Node) -> bool:
    """A variable set to `require("a")`, `require("a").b` or `await import("a")`."""
    if node.type != "variable_declarator":
        return False
    value = node.child_by_field_name("value")
    while value and value.type in ("await_expression", "member_expression"):
        value = value.named_child(0)
    if not value or value.type != "call_expression":
        return False
    function = value.child_by_field_name("function")
    return function is not None and parsed.text_of(function) in ("require", "import")
