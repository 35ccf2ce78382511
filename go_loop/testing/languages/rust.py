"""Tests in Rust source."""

from collections.abc import Iterable, Iterator

import tree_sitter_rust
from tree_sitter import Node

from go_loop.testing.languages.blocks import assertions_in
from go_loop.testing.languages.functions import EXPECTED_TO_FAIL, SKIPPED, Assertion, Function
from go_loop.testing.languages.strength import Strength
from go_loop.testing.languages.syntax import Source, children, find
from go_loop.testing.languages.tables import add_tables
from go_loop.testing.languages.tokens import Tokens, at, outermost, words

_UNWRAPS = {"expect", "expect_err"}
_VARIABLES = {"const_item", "static_item", "let_declaration"}


def rust_functions(file: str, text: str) -> list[Function]:
    source = Source(text, tree_sitter_rust.language)
    for index, token in enumerate(source.tokens):
        if at(source.tokens, index - 2) in _UNWRAPS and token.startswith('"'):
            source.tokens[index] = "…"  # The message makes no difference.
    return list(_items(file, source, source.root, (), "test" in file))


def _items(
    file: str, source: Source, module: Node, path: tuple[str, ...], in_tests: bool
) -> Iterator[Function]:
    attributes: list[Tokens] = []
    constants = _variables(source, (item for item in children(module) if item.type in _VARIABLES))
    for item in children(module):
        if item.type == "attribute_item":
            attributes.append(source.tokens_of(item)[2:-1])
            continue
        name, body = at(source.field(item, "name"), 0), item.child_by_field_name("body")
        if body and item.type == "mod_item":
            is_test_code = in_tests or any("test" in attribute for attribute in attributes)
            yield from _items(file, source, body, (*path, name), is_test_code)
        elif body and item.type == "function_item":
            function = _function(file, (*path, name), source, body, attributes)
            loops = [source.field(loop, "value") for loop in find(body, {"for_expression"})]
            if function.is_test or in_tests:  # The product's own assertions are not the tests'.
                local = _variables(source, find(body, _VARIABLES))
                yield add_tables(function, loops, local, constants)
        attributes = []


def _function(
    file: str, path: tuple[str, ...], source: Source, body: Node, attributes: list[Tokens]
) -> Function:
    names = {attribute[i] for attribute in attributes for i in outermost(attribute)}
    # `.expect("why")` only unwraps a value.
    assertions = [one for one in assertions_in(source, body) if one.callee not in _UNWRAPS]
    mark = SKIPPED if "ignore" in names else ""
    if "should_panic" in names:
        # With assertions in the body, a failure of one of them would pass for the panic.
        mark = mark or (EXPECTED_TO_FAIL if any(one.strength for one in assertions) else "")
        strength = Strength.EXACT if any("expected" in a for a in attributes) else Strength.LOOSE
        assertions.append(Assertion(("should_panic",), (), strength))
    is_test = bool(names & {"test", "rstest", "test_case"})
    rows = [words(row[1:]) for row in attributes if at(row, 0) in ("case", "test_case")]
    tokens = [*(token for row in rows for token in row), *source.tokens_of(body)]
    function = Function(file, path, tokens, assertions, is_test, mark)
    function.rows.update(rows)
    return function


def _variables(source: Source, nodes: Iterable[Node]) -> dict[str, Tokens]:
    return {
        at(source.field(node, "name") or source.field(node, "pattern"), 0): source.field(
            node, "value"
        )
        for node in nodes
    }
