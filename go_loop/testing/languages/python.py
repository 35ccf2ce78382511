"""Tests in Python source."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from go_loop.testing.languages.conjuncts import split_conjunctions
from go_loop.testing.languages.functions import (
    EXPECTED_TO_FAIL,
    SKIPPED,
    Assertion,
    Function,
    plain_call,
    with_message,
)
from go_loop.testing.languages.strength import Strength, comparison, condition
from go_loop.testing.languages.tables import add_tables
from go_loop.testing.languages.tokens import Tokens, quoted

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_LOOSE = re.compile(r"assert(Not|IsNot|IsInstance|Greater|Less|_called$)")
_ANY_ERROR = re.compile(r"\b(AssertionError|Exception|BaseException)\b")
# The only input is what `ast.unparse` writes, which has no comments and no open strings.
_TOKEN = re.compile(
    r"""[fb]?(?P<string>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\d[\w.]*|\w+|[=!<>:]=|\S"""
)
_TAKES_ONE = ("None", "True", "False")
_TAKES_TWO = re.compile(r"assert(Not)?(\w{0,9}(?<!Almost)Equal|In|Is|IsNot|IsInstance|Regex)")


def python_functions(file: str, text: str, is_test_file: bool) -> list[Function]:
    """Raises SyntaxError for what this version of Python cannot read."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        module = ast.parse(text)
    for node in ast.walk(module):
        if isinstance(node, ast.Assert):
            node.msg = None
    lines = [ast.unparse(node) for node in module.body if _may_mark(node)]
    marks = " ".join(line for line in lines if line.startswith(("pytestmark", "pytest.skip")))
    scope = _Scope(file, (), marks, is_test_file, [], {})
    return list(_functions(module.body, scope))


class _Scope(NamedTuple):
    """What a module or a class gives to the functions in it."""

    file: str
    path: tuple[str, ...]
    marks: str
    is_collected: bool
    setup: Tokens
    variables: dict[str, Tokens]


def _may_mark(node: ast.stmt) -> bool:
    named = node.targets[0] if isinstance(node, ast.Assign) else None
    return isinstance(node, ast.Expr) or getattr(named, "id", "") == "pytestmark"


def _functions(body: list[ast.stmt], scope: _Scope) -> Iterator[Function]:
    scope = scope._replace(variables=scope.variables | _variables(body))
    # A later definition replaces an earlier one of the same name.
    named = {node.name: node for node in body if isinstance(node, _Function | ast.ClassDef)}
    for node in named.values():
        if isinstance(node, ast.ClassDef):
            yield from _functions(node.body, _class_scope(node, scope))
        else:
            yield _function(node, scope)


def _class_scope(node: ast.ClassDef, scope: _Scope) -> _Scope:
    own = node.body[ast.get_docstring(node) is not None :]
    shared = [part for part in own if not getattr(part, "name", "").lower().startswith("test")]
    parts = [*node.decorator_list, *node.bases, *shared]
    return scope._replace(
        path=(*scope.path, node.name),
        marks=" ".join([scope.marks, *map(ast.unparse, node.decorator_list)]),
        is_collected=scope.is_collected and bool(node.name.startswith("Test") or node.bases),
        setup=[*scope.setup, *(token for part in parts for token in _tokens(part))],
    )


def _function(node: _Function, scope: _Scope) -> Function:
    statements = node.body[ast.get_docstring(node) is not None :]
    source = "\n".join(map(ast.unparse, [*node.decorator_list, *statements]))
    tokens = _tokenize(source)
    function = Function(
        scope.file,
        (*scope.path, node.name),
        tokens,
        split_conjunctions(_block(statements, tokens), tokens),
        is_test=scope.is_collected and node.name.startswith("test"),
        mark=_mark(f"{scope.marks} {source}"),
        fixtures=tuple(argument.arg for argument in node.args.args if argument.arg != "self"),
        setup=scope.setup,
    )
    loops = [loop.iter for loop in ast.walk(node) if isinstance(loop, ast.For) and _tries(loop)]
    loops += [
        call.args[1]
        for call in node.decorator_list
        if isinstance(call, ast.Call) and _name(call) == "parametrize" and len(call.args) > 1
    ]
    local = _variables(statements) if loops else {}
    return add_tables(function, map(_tokens, loops), local, scope.variables)


def _tries(loop: ast.For) -> bool:
    """Whether each turn of the loop runs or checks something, so that its items are cases."""
    nodes = (node for statement in loop.body for node in ast.walk(statement))
    return any(isinstance(node, ast.Assert | ast.Call) for node in nodes)


def _variables(body: list[ast.stmt]) -> dict[str, Tokens]:
    return {
        target.id: _tokens(node.value)
        for node in body
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
        for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        if isinstance(target, ast.Name)
    }


def _mark(source: str) -> str:
    if re.search(r"\b(mark|pytest)\.xfail|\bexpectedFailure", source):
        return EXPECTED_TO_FAIL
    skips = re.search(r"\b(mark|pytest|unittest|self)\.skip|\bSkipTest| skip(If|Unless)?\(", source)
    return SKIPPED if skips else ""


def _tokens(node: ast.AST) -> tuple[str, ...]:
    return _tokenize(ast.unparse(node))


def _tokenize(source: str) -> tuple[str, ...]:
    found = _TOKEN.finditer(source)
    return tuple(quoted(token["string"][1:-1]) if token["string"] else token[0] for token in found)


def _name(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _block(nodes: Sequence[ast.AST], body: Tokens, certain: bool = True) -> Iterator[Assertion]:
    for node in nodes:
        for assertion in _assertions(node, body):
            yield assertion if certain else assertion._replace(certain=False)
        certain = certain and not _may_leave(node)


def _may_leave(node: ast.AST) -> bool:
    if isinstance(node, ast.Return | ast.Continue | ast.Break):
        return True
    branches = isinstance(node, ast.If | ast.Try | ast.With | ast.ExceptHandler)
    return branches and any(map(_may_leave, ast.iter_child_nodes(node)))


def _assertions(node: ast.AST, body: Tokens) -> Iterator[Assertion]:
    if isinstance(node, ast.Assert):
        test = _tokens(node.test)
        always = isinstance(node.test, ast.Tuple | ast.Lambda)
        strength = Strength.TRIVIAL if always else condition(test, body)
        yield Assertion(("assert", *test), (test,), strength)
        yield from _assertions(node.test, body)
    elif isinstance(node, ast.If) and any(map(_fails, node.body)):
        test = _tokens(node.test)
        yield Assertion(("if", *test), (test,), condition(test, body, fails=True))
    elif _fails(node):
        yield Assertion(("fail",), (), Strength.EXACT)
    else:
        if isinstance(node, ast.Call):
            yield from _with_pattern(node, _call(node, body))
        for field, value in ast.iter_fields(node):
            children = value if isinstance(value, list) else [value]
            nodes = [child for child in children if isinstance(child, ast.AST)]
            yield from _block(nodes, body, field != "body" or _always_counts(node, body))


def _fails(node: ast.AST) -> bool:
    return isinstance(node, ast.Raise | ast.Expr) and ast.unparse(node).startswith(
        ("raise AssertionError", "pytest.fail(", "self.fail(")
    )


def _always_counts(node: ast.AST, body: Tokens) -> bool:
    """Whether a failed assertion in this statement's body is sure to fail the test."""
    if isinstance(node, ast.If | ast.While):
        return any(found.strength for found in _block(node.orelse, body))
    if isinstance(node, ast.For):
        return ast.unparse(node.iter) not in ("[]", "()", "range(0)")
    if isinstance(node, ast.With):
        return not any(_ANY_ERROR.search(ast.unparse(item)) for item in node.items)
    if isinstance(node, ast.Try):
        return not any(
            (handler.type is None or _ANY_ERROR.search(ast.unparse(handler.type)))
            and not any(isinstance(n, ast.Raise) or _fails(n) for n in ast.walk(handler))
            for handler in node.handlers
        )
    return not isinstance(node, _Function) or body.count(node.name) > 1 or bool(node.decorator_list)


def _with_pattern(node: ast.Call, call: Assertion) -> Iterator[Assertion]:
    """`pytest.raises(Error, match="why")` asserts two things, so that the loss of one is seen."""
    patterns = [_tokens(keyword) for keyword in node.keywords if keyword.arg == "match"]
    if call.callee not in ("raises", "warns") or not patterns:
        yield call
        return
    yield with_message(call, patterns)._replace(message=())
    yield Assertion(patterns[0], (patterns[0][2:],), Strength.EXACT)


def _call(node: ast.Call, body: Tokens) -> Assertion:
    name = _name(node)
    arguments: list[Tokens] = [_tokens(argument) for argument in node.args]
    call = plain_call(name, _tokens(node), arguments)
    if name in ("raises", "warns") or name.startswith(("assertRaises", "assertWarns")):
        vague = bool(arguments) and bool({"Exception", "BaseException"} & set(arguments[0]))
        return call._replace(strength=Strength.LOOSE if vague else Strength.EXACT)
    if re.match(r"assert[A-Z]", name) and arguments:
        operands = arguments[: 1 if name.endswith(_TAKES_ONE) else 2]
        if name == "assertTrue":
            strength = condition(operands[0], body)
        else:
            strength = comparison(operands, body, exact=not _LOOSE.match(name))
        call = call._replace(operands=tuple(operands), strength=strength)
        has_message = name.endswith(_TAKES_ONE) or _TAKES_TWO.fullmatch(name)
        rest = arguments[len(operands) :] + [_tokens(keyword) for keyword in node.keywords]
        return with_message(call, rest if has_message else [])
    return call._replace(strength=Strength.LOOSE) if _LOOSE.match(name) else call
