"""Tests in Python source."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence

from go_loop.testing.languages.conjuncts import split_conjunctions
from go_loop.testing.languages.functions import (
    EXPECTED_TO_FAIL,
    SKIPPED,
    Assertion,
    Function,
    plain_call,
    with_tables,
)
from go_loop.testing.languages.strength import Strength, comparison, condition
from go_loop.testing.languages.tokens import Tokens, tokenize

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_TEST_FILE = re.compile(r"(^|/)test[^/]*\.py$|_test\.py$")
_LOOSE = re.compile(r"assert(Not|IsNot|IsInstance|Greater|Less|_called$)")
_ANY_ERROR = re.compile(r"\b(AssertionError|Exception|BaseException)\b")


def python_functions(file: str, text: str) -> list[Function]:
    """Raises SyntaxError for what this version of Python cannot read."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        module = ast.parse(text)
    for node in ast.walk(module):
        if isinstance(node, ast.Assert):
            node.msg = None
    lines = [ast.unparse(node) for node in module.body if isinstance(node, ast.Assign | ast.Expr)]
    marks = " ".join(line for line in lines if line.startswith(("pytestmark", "pytest.skip")))
    functions = list(_functions(file, module.body, (), marks, bool(_TEST_FILE.search(file))))
    return with_tables(functions, tokenize(";".join(lines), "py"))


def _functions(
    file: str, body: list[ast.stmt], path: tuple[str, ...], marks: str, collected: bool
) -> Iterator[Function]:
    # A later definition replaces an earlier one of the same name.
    named = {node.name: node for node in body if isinstance(node, _Function | ast.ClassDef)}
    for name, node in named.items():
        decorators = " ".join(ast.unparse(decorator) for decorator in node.decorator_list)
        if isinstance(node, ast.ClassDef):
            is_suite = collected and bool(name.startswith("Test") or node.bases)
            yield from _functions(file, node.body, (*path, name), f"{marks} {decorators}", is_suite)
            continue
        statements = node.body[ast.get_docstring(node) is not None :]
        source = "\n".join([decorators, *map(ast.unparse, statements)])
        tokens = tokenize(source, "py")
        assertions = split_conjunctions(_block(statements, tokens), tokens)
        is_test = collected and name.startswith("test")
        mark = _mark(f"{marks} {source}")
        fixtures = tuple(argument.arg for argument in node.args.args if argument.arg != "self")
        yield Function(file, (*path, name), tokens, assertions, is_test, mark, fixtures)


def _mark(source: str) -> str:
    if re.search(r"\b(mark|pytest)\.xfail|\bexpectedFailure", source):
        return EXPECTED_TO_FAIL
    skips = re.search(r"\b(mark|pytest|unittest|self)\.skip|\bSkipTest| skip(If|Unless)?\(", source)
    return SKIPPED if skips else ""


def _tokens(node: ast.AST) -> tuple[str, ...]:
    return tuple(tokenize(ast.unparse(node), "py"))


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
            yield _call(node, body)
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


def _call(node: ast.Call, body: Tokens) -> Assertion:
    name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
    arguments: list[Tokens] = [_tokens(argument) for argument in node.args]
    call = plain_call(name, _tokens(node), arguments)
    if name in ("raises", "warns") or name.startswith(("assertRaises", "assertWarns")):
        vague = bool(arguments) and bool({"Exception", "BaseException"} & set(arguments[0]))
        return call._replace(strength=Strength.LOOSE if vague else Strength.EXACT)
    if name == "assertTrue" and arguments:
        return call._replace(operands=(arguments[0],), strength=condition(arguments[0], body))
    if re.match(r"assert[A-Z]", name) and arguments:
        operands = arguments[: 1 if name.endswith(("None", "False")) else 2]
        strength = comparison(operands, body, exact=not _LOOSE.match(name))
        return call._replace(operands=tuple(operands), strength=strength)
    return call._replace(strength=Strength.LOOSE) if _LOOSE.match(name) else call
