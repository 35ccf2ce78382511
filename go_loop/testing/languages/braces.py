"""The assertions in a block of JavaScript, Go or Rust."""

from go_loop.testing.languages.calls import call_at
from go_loop.testing.languages.conjuncts import split_conjunctions
from go_loop.testing.languages.functions import Assertion
from go_loop.testing.languages.strength import Strength, condition
from go_loop.testing.languages.tokens import (
    Tokens,
    at,
    chain_end,
    closing,
    inside,
    is_name,
    outermost,
    split,
)

_GO_FAILURES = {"Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"}
_CALLBACKS = {"done", "resolve", "reject", "fail"}


def assertions_in(body: Tokens, syntax: str) -> list[Assertion]:
    found: list[Assertion] = []
    blocks = [len(body)]  # where each block ends, apart from those of an `if`
    branches: set[int] = set()
    doubt_until = resume = 0
    for index, token in enumerate(body):
        if index < resume:
            continue
        assertion, doubt = None, 0
        if token == "if":
            start, end = _branch(body, index, syntax)
            branches.add(start)
            if any(_fails(body, i) for i in _statements(body, start, end)):
                assertion, resume = _guard(body[index + 1 : start], body), end
            elif at(body, end + 1) != "else" or "false" in body[index + 1 : index + 3]:
                doubt = end
        elif token == "{" and index not in branches:
            blocks.append(closing(body, index))
        elif token in ("return", "continue", "break"):
            is_bare = at(body, index + 1) in ("", ";", "}", "Ok")
            doubt = min(end for end in blocks if end > index) if is_bare else 0
        elif _fails(body, index):
            assertion = Assertion(("fail",), (), Strength.LOOSE)
        else:
            assertion, doubt = call_at(body, index), _shielded_until(body, index, syntax)
        if assertion:
            found.append(assertion._replace(certain=index >= doubt_until))
        doubt_until = max(doubt_until, doubt)
    return split_conjunctions(found, body)


def _branch(body: Tokens, index: int, syntax: str) -> tuple[int, int]:
    """Where the first branch of an `if` starts and ends."""
    if syntax == "js":
        start = closing(body, index + 1) + 1
        return start, closing(body, start) if at(body, start) == "{" else chain_end(body, start)
    for start in outermost(body, index):
        # Go allows `if want := []int{1}; …`, where the first brace opens no block.
        if body[start] == "{" and at(body, closing(body, start) + 1) not in (";", "!=", "=="):
            return start, closing(body, start)
    return len(body), len(body)


def _statements(body: Tokens, start: int, end: int) -> list[int]:
    first = start + (at(body, start) == "{")
    return [first + offset for offset in outermost(body[first:end])]


def _fails(body: Tokens, index: int) -> bool:
    token, after = body[index], at(body, index + 1)
    if token in _GO_FAILURES:
        return after == "(" and at(body, index - 2) in ("t", "tb", "b", "f")
    return token == "throw" or (token in ("panic", "unreachable") and after == "!")


def _guard(header: Tokens, body: Tokens) -> Assertion:
    """`if got != want { t.Error() }`"""
    test = [[], *split(header, ";")][-1]
    return Assertion(("if", *header), (header,), condition(test, body, fails=True))


def _shielded_until(body: Tokens, index: int, syntax: str) -> int:
    """The end of code, starting here, that may never run or whose failure goes unheard."""
    token, after = body[index], at(body, index + 1)
    if token == "try" and _swallows(body, index + 1, syntax):
        return closing(body, index + 1)
    if token == "catch_unwind" or (token == "setTimeout" and not _CALLBACKS & set(body)):
        return closing(body, index + 1)
    if token in ("&&", "||") and after in ("assert", "expect"):
        return chain_end(body, index + 1)
    if token == "#" and at(body, index + 2) == "cfg":
        return closing(body, index + 1) + 2
    if token in ("const", "function") and syntax == "js" and is_name(after):
        block = closing(body, index + 3) + 2 if token == "const" else closing(body, index + 2) + 1
        is_function = token == "function" or at(body, block - 1) == "=>"
        return closing(body, block) + 1 if is_function and body.count(after) == 1 else 0
    return 0


def _swallows(body: Tokens, start: int, syntax: str) -> bool:
    catch = closing(body, start) + 1
    if at(body, catch) != "catch":
        return False
    block = catch + 1 if at(body, catch + 1) == "{" else closing(body, catch + 1) + 1
    handler = inside(body, block)
    passes_on = _CALLBACKS & set(handler)
    return not passes_on and not any(found.strength for found in assertions_in(handler, syntax))
