"""Tests in JavaScript and TypeScript source, for node:test, jest, vitest, mocha and their like."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from go_loop.testing.languages.blocks import FUNCTIONS, assertions_in
from go_loop.testing.languages.functions import EXPECTED_TO_FAIL, SKIPPED, Function, plain_call
from go_loop.testing.languages.grammars import grammar_of
from go_loop.testing.languages.syntax import Source, children, find
from go_loop.testing.languages.tables import add_tables
from go_loop.testing.languages.tokens import Tokens, at, inside, outermost, spell, split

_SUITES = {"describe", "context", "suite", "xdescribe", "fdescribe"}
_TESTS = {"test", "it", "specify", "xtest", "xit", "fit"}
_HOOKS = {"before", "beforeAll", "beforeEach"}
_SKIPS = {"skip", "skipIf", "runIf", "todo", "xtest", "xit", "xdescribe"}
_FOCUS = {"only", "fit", "fdescribe"}
_LOOPS = {"for_in_statement", "call_expression"}


class _Scope(NamedTuple):
    """What the suites and loops around a test give to it."""

    path: tuple[str, ...]
    modifiers: frozenset[str]
    setup: Tokens
    loops: tuple[Tokens, ...]
    variables: dict[str, Tokens]
    is_in_test: bool = False
    hidden: frozenset[str] = frozenset()  # the names of local variables, as in `test = request()`


def javascript_functions(file: str, text: str) -> list[Function]:
    source = Source(text, grammar_of(file))
    tests = list(_Tests(file, source).below(source.root, _Scope((), frozenset(), (), (), {})))
    any_focus = any(modifiers & _FOCUS for _, modifiers in tests)
    for function, modifiers in tests:
        if modifiers & {"fails", "failing", "expectFailure"}:
            function.mark = EXPECTED_TO_FAIL
        elif modifiers & _SKIPS or (any_focus and not modifiers & _FOCUS):
            function.mark = SKIPPED
    return [*(function for function, _ in tests), *_helpers(file, source)]


class _Tests:
    def __init__(self, file: str, source: Source) -> None:
        self.file, self.source = file, source

    def below(self, node: Node, scope: _Scope) -> Iterator[tuple[Function, frozenset[str]]]:
        """Each test in the node, with its modifiers."""
        if node.type in ("program", "statement_block"):
            scope = self._enter_block(node, scope)
        elif node.type == "call_expression" and self._kind(node) not in ("", *scope.hidden):
            yield from self._test_or_suite(node, scope)
            return
        elif loop := self._table_of(node):
            scope = scope._replace(loops=(*scope.loops, loop))
        for child in children(node):
            yield from self.below(child, scope)

    def _kind(self, call: Node) -> str:
        """`it` for `it.skip("title", …)`, `t.test(…)` and `Deno.test(…)`. Empty for other calls."""
        tokens, start = self.source.tokens, self.source.index(call)
        start += at(tokens, start) == "await"
        name = at(tokens, start + 2 if at(tokens, start) in ("t", "Deno") else start)
        if name not in _SUITES | _TESTS:
            return ""
        return name if len(children(call.child_by_field_name("arguments"))) > 1 else ""

    def _enter_block(self, block: Node, scope: _Scope) -> _Scope:
        setup, variables = list(scope.setup), dict(scope.variables)
        for statement in children(block):
            is_declaration = statement.type in ("lexical_declaration", "variable_declaration")
            if is_declaration:
                variables |= self._variables(children(statement))
            is_hook = at(self.source.tokens, self.source.index(statement)) in _HOOKS
            if is_hook or (is_declaration and scope.path):
                setup += self.source.tokens_of(statement)
        local = {name for name in _TESTS if variables.get(name) is not scope.variables.get(name)}
        hidden = scope.hidden | local if scope.is_in_test else scope.hidden
        return scope._replace(setup=setup, variables=variables, hidden=hidden)

    def _variables(self, declarators: list[Node]) -> dict[str, Tokens]:
        return {
            at(self.source.field(node, "name"), 0): self.source.tokens_of(value)
            for node in declarators
            if (value := node.child_by_field_name("value")) and value.type not in FUNCTIONS
        }

    def _table_of(self, node: Node) -> Tokens:
        """What a `for … of` or a `forEach` runs through."""
        if node.type == "for_in_statement":
            return self.source.field(node, "right")
        method = node.child_by_field_name("function")
        if method and self.source.field(method, "property") == ["forEach"]:
            return self.source.field(method, "object")
        return ()

    def _test_or_suite(
        self, call: Node, scope: _Scope
    ) -> Iterator[tuple[Function, frozenset[str]]]:
        title, *arguments = children(call.child_by_field_name("arguments"))
        chain = self.source.field(call, "function")
        modifiers = {*scope.modifiers, *(chain[i] for i in outermost(chain))}
        if arguments[0].type == "object":
            options = split(inside(self.source.tokens_of(arguments[0]), 0), ",")
            modifiers |= {option[0] for option in options if option[-1] != "false"}
        tables = [
            inside(chain, i + 1) if at(chain, i + 1) == "(" else chain[i + 1 :]
            for i in outermost(chain)
            if chain[i] in ("each", "for")
        ]
        scope = scope._replace(
            path=(*scope.path, _title(self.source.tokens_of(title))),
            modifiers=frozenset(modifiers),
            loops=(*scope.loops, *tables),
        )
        callback = next((one for one in arguments if one.type not in ("object", "number")), None)
        if callback is None:
            return
        if self._kind(call) in _TESTS and "describe" not in chain[:3]:
            test = self._test(callback, scope)
            yield test, scope.modifiers | _skips_itself(test.tokens)
            if _TESTS.isdisjoint(test.tokens):  # It has no subtests.
                return
            scope = scope._replace(is_in_test=True)
        yield from self.below(callback, scope)

    def _test(self, callback: Node, scope: _Scope) -> Function:
        body = callback.child_by_field_name("body") or callback
        own = self.source.tokens_of(body)
        if body.type == "identifier":  # `test("title", someFunction)` asserts what that does
            assertions = [plain_call(own[0], own, [])]
        else:
            assertions = assertions_in(self.source, body, asserters={"t"})
        tokens = [*(token for loop in scope.loops for token in loop), *own]
        test = Function(self.file, scope.path, tokens, assertions, is_test=True, setup=scope.setup)
        loops = [*scope.loops, *filter(None, map(self._table_of, find(body, _LOOPS)))]
        local = self._variables(list(find(body, {"variable_declarator"})))
        return add_tables(test, loops, local, scope.variables)


def _title(tokens: Tokens) -> str:
    is_text = len(tokens) == 1 and tokens[0].startswith('"')
    return tokens[0][1:-1] if is_text else f"${{{spell(tokens)}}}"


def _skips_itself(body: Tokens) -> set[str]:
    """`t.skip()` and `context.skip()`"""
    calls = (i for i, token in enumerate(body) if token in _SKIPS and at(body, i - 1) == ".")
    return {body[i] for i in calls if at(body, i - 2) in ("t", "ctx", "context", "this")}


def _helpers(file: str, source: Source) -> Iterator[Function]:
    """`function name() {…}` and `const name = () => …`"""
    for node in find(source.root, {"function_declaration", "variable_declarator"}):
        function = node.child_by_field_name("value") or node
        if function.type in FUNCTIONS and (body := function.child_by_field_name("body")):
            name, tokens = at(source.field(node, "name"), 0), source.tokens_of(body)
            assertions = assertions_in(source, body, asserters={"t"})
            yield Function(file, (name,), tokens, assertions, is_test=False)
