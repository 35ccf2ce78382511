"""The assertions in a block of JavaScript, Go or Rust, and whether each is sure to run."""

import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from go_loop.testing.languages.calls import call_at
from go_loop.testing.languages.conjuncts import split_conjunctions
from go_loop.testing.languages.functions import Assertion
from go_loop.testing.languages.strength import Strength, condition
from go_loop.testing.languages.syntax import Source, children, find
from go_loop.testing.languages.tokens import at, unwrapped

FUNCTIONS = {
    *("arrow_function", "function_expression", "function_declaration", "method_definition"),
    *("func_literal", "closure_expression"),
}
_IFS = {"if_statement", "if_expression"}
_BLOCKS = {"statement_block", "block"}
_JUMPS = {
    f"{jump}_{kind}"
    for jump in ("return", "continue", "break")
    for kind in ("statement", "expression")
}
_GO_FAILURES = {"Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"}
_GO_SETUP = re.compile(r"= (?:os|io|ioutil|filepath) \. (?!Stat|Lstat)")
_CALLBACKS = {"done", "resolve", "reject", "fail"}


def assertions_in(source: Source, body: Node, asserters: Collection[str] = ()) -> list[Assertion]:
    """`asserters` are the variables whose methods assert, such as a testify suite."""
    reader = _Reader(source, body, asserters)
    return split_conjunctions(reader.read(body), reader.body)


class _Reader:
    def __init__(self, source: Source, body: Node, asserters: Collection[str]) -> None:
        self.source, self.root, self.asserters = source, body, asserters
        self.body = source.tokens_of(body)

    def read(self, node: Node) -> Iterator[Assertion]:
        if node.type in _IFS and any(map(self._fails, _statements(node))):
            yield self._guard(node)
            if otherwise := node.child_by_field_name("alternative"):
                yield from self.read(otherwise)
        elif self._fails(node):
            yield Assertion(("fail",), (), Strength.LOOSE)
        else:
            if call := self._call(node):
                yield call
            yield from self._read_children(node)

    def _read_children(self, node: Node) -> Iterator[Assertion]:
        is_reached, previous = True, None
        for child in children(node):
            certain = is_reached and not self._may_not_count(child, node, previous)
            for assertion in self.read(child):
                yield assertion if certain else assertion._replace(certain=False)
            if node.type in _BLOCKS and self._may_leave(child):
                is_reached = False
            previous = child

    def _call(self, node: Node) -> Assertion | None:
        # The arguments of a Rust macro are a tree of tokens, and so are those of a call in them.
        is_macro = node.type == "token_tree"
        arguments = node if is_macro else node.child_by_field_name("arguments")
        if arguments is None:
            return None
        return call_at(self.source.tokens, self.source.index(arguments), self.body, self.asserters)

    def _guard(self, node: Node) -> Assertion:
        """`if got != want { t.Error() }`"""
        test = unwrapped(self.source.field(node, "condition"))
        first = self.source.field(node, "initializer")
        header = [*first, ";", *test] if first else test
        strength = condition(test, self.body, fails=True)
        # Go checks the error of each call, also of those that only set the scene.
        origin = first or self.source.tokens_of(node.prev_named_sibling)
        if list(test) == ["err", "!=", "nil"] and _GO_SETUP.search(" ".join(origin[:12])):
            strength = Strength.TRIVIAL
        return Assertion(("if", *header), (header,), strength)

    def _fails(self, node: Node) -> bool:
        if node.type == "expression_statement":
            return any(map(self._fails, children(node)[:1]))
        if node.type == "throw_statement":
            return not self._is_stub(node)
        if node.type == "macro_invocation":
            is_panic = self.source.field(node, "macro") in (["panic"], ["unreachable"])
            return is_panic and not self._is_stub(node)
        function = node.child_by_field_name("function")
        method = function.child_by_field_name("field") if function else None
        if method is None or self.source.tokens_of(method)[0] not in _GO_FAILURES:
            return False
        tokens, index = self.source.tokens, self.source.index(method)
        return at(tokens, index - 2) in ("t", "tb", "b", "f") or at(tokens, index - 4) == "T"

    def _is_stub(self, throw: Node) -> bool:
        """Whether the error is how a stand-in behaves, and not the test's own verdict."""
        node, is_conditional = throw, False
        while node != self.root and node.parent:
            node = node.parent
            is_conditional = is_conditional or node.type in (*_IFS, "try_statement", "match_arm")
            if node != self.root and node.type in (*FUNCTIONS, "function_item"):
                is_callback = node.parent is not None and node.parent.type == "arguments"
                return not (is_conditional and is_callback)
        return False

    def _may_leave(self, node: Node) -> bool:
        """Whether the statement can end the test, or a turn of its loop, without a failure."""
        if node.type in _JUMPS:
            return at(self.source.tokens_of(node), 1) in ("", ";", "Ok")
        if node.type in _IFS and any(map(self._fails, _statements(node))):
            return False
        branches = node.type in (*_IFS, *_BLOCKS, "expression_statement", "else_clause")
        return branches and any(map(self._may_leave, children(node)))

    def _may_not_count(self, child: Node, node: Node, previous: Node | None) -> bool:
        """Whether this part of the node may never run, or its failure go unheard."""
        tokens, start = self.source.tokens, self.source.index(child)
        if node.type in _IFS and child == node.child_by_field_name("consequence"):
            never = "false" in self.source.field(node, "condition")[:2]
            return never or node.child_by_field_name("alternative") is None
        if node.type == "try_statement" and child == node.child_by_field_name("body"):
            return self._swallows(node.child_by_field_name("handler"))
        if child.type == "arguments":
            is_late = at(tokens, start - 1) == "setTimeout" and _CALLBACKS.isdisjoint(self.body)
            return is_late or at(tokens, start - 1) == "catch_unwind"
        if previous and previous.type == "attribute_item":
            return at(self.source.tokens_of(previous), 2) == "cfg"
        if child.type in FUNCTIONS:
            name = self.source.field(child, "name") or self.source.field(node, "name")
            is_declared = "function_declaration" in child.type or node.type == "variable_declarator"
            return is_declared and self.body.count(at(name, 0)) == 1
        return at(tokens, start - 1) in ("&&", "||") and at(tokens, start) in ("assert", "expect")

    def _swallows(self, handler: Node | None) -> bool:
        if handler is None or not _CALLBACKS.isdisjoint(self.source.tokens_of(handler)):
            return False
        rethrows = any(find(handler, {"throw_statement"}))
        return not rethrows and not any(found.strength for found in self.read(handler))


def _statements(branching: Node) -> list[Node]:
    """Those of an `if`'s first branch."""
    branch = branching.child_by_field_name("consequence")
    return [branch] if branch and branch.type not in _BLOCKS else children(branch)
