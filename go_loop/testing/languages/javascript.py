"""Tests in JavaScript and TypeScript source, for node:test, jest and vitest."""

import re
from collections.abc import Iterator

from go_loop.testing.languages.braces import assertions_in
from go_loop.testing.languages.functions import (
    EXPECTED_TO_FAIL,
    SKIPPED,
    Function,
    plain_call,
    with_tables,
)
from go_loop.testing.languages.tokens import (
    Tokens,
    at,
    chain_end,
    closing,
    inside,
    is_name,
    outermost,
    spell,
    split,
    tokenize,
)

_SUITES = {"describe", "suite", "xdescribe", "fdescribe"}
_TESTS = {"test", "it", "xtest", "xit", "fit"}
_SKIPS = {"skip", "skipIf", "runIf", "todo", "xtest", "xit", "xdescribe"}
_TYPE_ARGUMENTS = re.compile(r"(?<=\.each)<[^()]*>(?=\()")
_FOCUS = {"only", "fit", "fdescribe"}


def javascript_functions(file: str, text: str) -> list[Function]:
    tokens = tokenize(_TYPE_ARGUMENTS.sub("", text), "js")
    tests = list(_tests(file, tokens, (), set()))
    any_focus = any(modifiers & _FOCUS for _, modifiers in tests)
    for function, modifiers in tests:
        if modifiers & {"fails", "failing", "expectFailure"}:
            function.mark = EXPECTED_TO_FAIL
        elif modifiers & _SKIPS or (any_focus and not modifiers & _FOCUS):
            function.mark = SKIPPED
    return [*with_tables([function for function, _ in tests], tokens), *_helpers(file, tokens)]


def _tests(
    file: str, tokens: Tokens, path: tuple[str, ...], inherited: set[str]
) -> Iterator[tuple[Function, set[str]]]:
    end = 0
    for index, token in enumerate(tokens):
        is_method = at(tokens, index - 1) == "." and at(tokens, index - 2) != "t"
        if index < end or token not in _SUITES | _TESTS or is_method:
            continue
        end = chain_end(tokens, index)
        if at(tokens, end).startswith('"') and at(tokens, end - 1) == "each":  # a tagged table
            end = chain_end(tokens, end)
        chain = tokens[index:end]
        last = max(outermost(chain))
        arguments = split(inside(chain, last), ",")
        if chain[last] != "(" or len(arguments) < 2:
            continue
        title, body = arguments[0], chain[last + 2 + len(arguments[0]) : -1]
        name = title[0][1:-1] if len(title) == 1 and title[0][0] == '"' else f"${{{spell(title)}}}"
        modifiers = {*inherited, *(chain[i] for i in outermost(chain))}
        if arguments[1][0] == "{":
            options = split(inside(arguments[1], 0), ",")
            modifiers |= {option[0] for option in options if option[-1] != "false"}
        if token in _TESTS and "describe" not in chain[:3]:
            skips = _skips_itself(body)
            yield _test(file, (*path, name), chain[1:last], body), modifiers | skips
        yield from _tests(file, body, (*path, name), modifiers)


def _skips_itself(body: Tokens) -> set[str]:
    """`t.skip()` and `context.skip()`"""
    calls = (i for i, token in enumerate(body) if token in _SKIPS and at(body, i - 1) == ".")
    return {body[i] for i in calls if at(body, i - 2) in ("t", "ctx", "context", "this")}


def _test(file: str, path: tuple[str, ...], table: Tokens, body: Tokens) -> Function:
    arrow = next((i for i in outermost(body) if body[i] in ("=>", "function")), -1)
    tokens = [*table, *body[arrow + 1 :]]
    # `test("title", someFunction)` asserts what that function does.
    assertions = [plain_call(body[0], body, [])] if len(body) == 1 else assertions_in(body, "js")
    return Function(file, path, tokens, assertions, is_test=True)


def _helpers(file: str, tokens: Tokens) -> Iterator[Function]:
    """`function name() {…}` and `const name = () => …`"""
    for index, token in enumerate(tokens):
        if token not in ("function", "const", "let") or not is_name(at(tokens, index + 1)):
            continue
        start = index + 2
        if token != "function":
            start += 1 + (at(tokens, start + 1) == "async")
            start = closing(tokens, start) + 2
            if at(tokens, start - 1) != "=>":
                continue
        else:
            start = next((i for i in outermost(tokens, start) if tokens[i] == "{"), start)
        end = closing(tokens, start) + 1 if at(tokens, start) == "{" else chain_end(tokens, start)
        body = tokens[start:end]
        yield Function(file, (tokens[index + 1],), body, assertions_in(body, "js"), is_test=False)
