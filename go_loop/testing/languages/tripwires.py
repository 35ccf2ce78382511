"""Making each changed function throw at its first line, to see whether any test runs one."""

import ast
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from go_loop.testing.languages.edits import Edit
from go_loop.testing.languages.grammars import Parsed
from go_loop.testing.languages.inline_tests import split_inline_tests
from go_loop.testing.languages.syntax import COMMENTS, find

_FUNCTIONS = {
    *("function_declaration", "function_expression", "arrow_function", "method_definition"),
    *("generator_function_declaration", "generator_function"),
    *("method_declaration", "func_literal", "function_item"),
}
_NO_BEHAVIOUR = {*COMMENTS, "type_annotation", ",", ";"}
PythonFunction = ast.FunctionDef | ast.AsyncFunctionDef


class Insertion(NamedTuple):
    offset: int  # In bytes.
    text: str


def with_tripwires(path: str, edit: Edit, trace: Path) -> str:
    """The new text of a source file, in which the changed functions throw.

    A test may catch what is thrown, so in Python and JavaScript they first make the folder `trace`.
    Raises `SyntaxError` for Python that cannot be read.
    """
    if path.endswith(".py"):
        insertions = list(_in_python(edit, trace))
    else:
        insertions = list(_in_syntax_tree(path, edit, trace))
    text = edit.after.encode(errors="surrogatepass")
    for offset, addition in sorted(insertions, reverse=True):
        text = text[:offset] + addition.encode() + text[offset:]
    return text.decode(errors="surrogatepass")


def _in_python(edit: Edit, trace: Path) -> Iterator[Insertion]:
    # Few handlers catch a BaseException.
    wire = f"__import__('os').makedirs({str(trace)!a}, exist_ok=True); raise BaseException"
    old = {_python_code(function) for function in _python_functions(edit.before)}
    lines = edit.after.encode(errors="surrogatepass").splitlines(keepends=True)
    for function in _python_functions(edit.after):
        if _python_code(function) in old:
            continue
        first = function.body[0]
        if ast.get_docstring(function) is not None:
            start_of_line = sum(map(len, lines[: (first.end_lineno or 1) - 1]))
            yield Insertion(start_of_line + (first.end_col_offset or 0), f"; {wire}")
            continue
        row = min(each.lineno for each in [first, *getattr(first, "decorator_list", [])])
        start_of_line = sum(map(len, lines[: row - 1]))
        before_it = lines[row - 1][: first.col_offset]
        if before_it.strip():  # The body is on the line of the `def`.
            yield Insertion(start_of_line + first.col_offset, f"{wire}; ")
        else:
            yield Insertion(start_of_line, f"{before_it.decode()}{wire}\n")


def _python_functions(text: str) -> list[PythonFunction]:
    module = ast.parse(text.removeprefix("\ufeff"))
    return [node for node in ast.walk(module) if isinstance(node, PythonFunction)]


def _python_code(function: PythonFunction) -> str:
    """What it does itself: without its docstring, its types and the functions inside it."""
    has_docstring = ast.get_docstring(function) is not None
    waiting: list[object] = [function.name, function.args, *function.decorator_list]
    waiting += function.body[1:] if has_docstring else function.body
    words = []
    while waiting:
        item = waiting.pop()
        if isinstance(item, list):
            words.append(str(len(item)))
            waiting += item
        elif not isinstance(item, ast.AST):
            words.append(repr(item))
        elif not isinstance(item, PythonFunction):
            words.append(type(item).__name__)
            waiting += [value for name, value in ast.iter_fields(item) if name != "annotation"]
    return " ".join(words)


def _in_syntax_tree(path: str, edit: Edit, trace: Path) -> Iterator[Insertion]:
    before = Parsed(path, edit.before)
    after = Parsed(path, edit.after)
    tests = Parsed(path, split_inline_tests(path, edit.after).tests)
    left_alone = {*_codes_in(before), *_codes_in(tests)}
    wire = _wire_for(path, trace)
    for function in find(after.root, _FUNCTIONS):
        body = function.child_by_field_name("body")
        if not body or _code_of(after, function) in left_alone:
            continue
        if body.type in ("block", "statement_block"):
            yield Insertion(body.start_byte + 1, f" {wire}; ")
        else:  # An arrow function with one expression.
            yield Insertion(body.start_byte, f"({wire}, ")
            yield Insertion(body.end_byte, ")")


def _wire_for(path: str, trace: Path) -> str:
    """Each is written so that no compiler calls the rest of the function unreachable."""
    if path.endswith(".go"):
        return 'if true { panic("go-loop") }'
    if path.endswith(".rs"):
        return 'if true { panic!("go-loop") }'
    make_trace = f"process.getBuiltinModule('fs').mkdirSync({json.dumps(str(trace))})"
    script = f"{make_trace}; throw new Error('go-loop')"
    return f"Function({json.dumps(script)})()"


def _codes_in(parsed: Parsed) -> list[str]:
    return [_code_of(parsed, function) for function in find(parsed.root, _FUNCTIONS)]


def _code_of(parsed: Parsed, function: Node) -> str:
    """What it does itself: without its comments, its types and the functions inside it."""
    words = []
    waiting = list(function.children)
    while waiting:
        node = waiting.pop()
        if node.type in _NO_BEHAVIOUR or node.type in _FUNCTIONS:
            continue
        if node.child_count and "string" not in node.type:
            waiting += node.children
        else:
            words.append(parsed.text_of(node))
    return " ".join(words)
