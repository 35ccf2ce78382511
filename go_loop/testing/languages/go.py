"""Tests in Go source."""

import re
from collections.abc import Iterable

import tree_sitter_go
from tree_sitter import Node

from go_loop.testing.languages.blocks import assertions_in
from go_loop.testing.languages.functions import SKIPPED, Function
from go_loop.testing.languages.syntax import Source, children, find
from go_loop.testing.languages.tables import add_tables
from go_loop.testing.languages.tokens import Tokens, at

_FUNCTIONS = {"function_declaration", "method_declaration"}
_VARIABLES = {"var_spec", "const_spec", "short_var_declaration"}
_SUBTEST_NAME = re.compile(r"\. Run \( \w+ \. (name|desc|description|title) ,")
_TEST_NAME = re.compile(r"Test(?!Main$|[a-z])")


def go_functions(file: str, text: str) -> list[Function]:
    source = Source(text, tree_sitter_go.language)
    outer = _variables(source, find(source.root, _VARIABLES, not_in=_FUNCTIONS))
    return [
        _function(file, source, node, body, outer)
        for node in children(source.root)
        if node.type in _FUNCTIONS and (body := node.child_by_field_name("body"))
    ]


def _function(
    file: str, source: Source, node: Node, body: Node, outer: dict[str, Tokens]
) -> Function:
    name, tokens = at(source.field(node, "name"), 0), source.tokens_of(body)
    local = _variables(source, find(body, _VARIABLES))
    # A testify suite asserts through its receiver, and `assert.New(t)` makes such a value too.
    asserters = {name for name, value in local.items() if _makes_asserter(value)}
    receiver = source.field(node, "receiver")
    if "suite" in " ".join(receiver).lower() or (receiver and _TEST_NAME.match(name)):
        asserters.add(at(receiver, 1))
    function = Function(
        file,
        (name,),
        tokens,
        assertions_in(source, body, asserters),
        is_test=file.endswith("_test.go") and bool(_TEST_NAME.match(name)),
        mark=SKIPPED if {"Skip", "Skipf", "SkipNow"} & set(tokens) else "",
        setup=receiver[2:],
    )
    loops = [source.field(loop, "right") for loop in find(body, {"range_clause"})]
    add_tables(function, loops, local, outer)
    if named := _SUBTEST_NAME.search(" ".join(tokens)):
        function.labels = [_label(row, named[1]) for row in function.rows.elements()]
    return function


def _label(row: tuple[str, ...], field: str) -> str:
    """The value of that field or, where the fields are not named, the first."""
    return at(row, row.index(field) + 2 if field in row else 0)


def _variables(source: Source, nodes: Iterable[Node]) -> dict[str, Tokens]:
    return {
        at(source.tokens, source.index(node)): source.field(node, "value")
        or source.field(node, "right")
        for node in nodes
    }


def _makes_asserter(value: Tokens) -> bool:
    return "".join(value[:3]) in ("assert.New", "require.New", "is.New")
