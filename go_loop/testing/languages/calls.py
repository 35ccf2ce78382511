"""Assertions that are calls: `expect`, `assert` and their kin in JavaScript, Go and Rust."""

import re

from go_loop.testing.languages.functions import Assertion, plain_call
from go_loop.testing.languages.strength import Strength, comparison, condition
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

_LOOSE = re.compile(
    r"not|Not|assert_ne|Greater|Less|toBe(Defined|Truthy|TypeOf|InstanceOf)|toHaveBeenCalled$"
    r"|^(any|anything|exist|ok|True|IsType)$"
)
_NODE_ASSERTS = re.compile(r"(not)?(deep)?(strict)?equal|ok|throws|rejects", re.IGNORECASE)


def call_at(body: Tokens, index: int) -> Assertion | None:
    name = body[index]
    start = index + 1 + (at(body, index + 1) == "!")
    if name == "expect" and at(body, index - 1) != ".":
        return _expectation(body, index)
    if at(body, start) != "(" or not is_name(name) or at(body, index - 1) in ("function", "fn"):
        return None
    arguments = split(inside(body, start), ",")
    call = plain_call(name, body[index : closing(body, start) + 1], arguments)
    owner = at(body, index - 2) if at(body, index - 1) == "." else ""
    if owner in ("assert", "require", "strict") or (not owner and _NODE_ASSERTS.fullmatch(name)):
        call = _library_call(call, [a for a in arguments if list(a) != ["t"]], body)
        return call._replace(tokens=(owner, ".", *call.tokens), callee=owner) if owner else call
    if owner == "console":  # console.assert only prints
        return None
    if name in ("assert", "assert_eq", "assert_ne"):
        return _library_call(call, arguments, body)
    # Rust's `.expect("why")` unwraps a value. Supertest's `.expect(200)` asserts.
    unwraps = name == "expect" and len(arguments) == 1 and arguments[0][0].startswith('"')
    return None if unwraps else call


def _library_call(call: Assertion, arguments: list[Tokens], body: Tokens) -> Assertion:
    operands = arguments[:2]
    if call.callee in ("assert", "ok", "True") and arguments:
        operands, strength = arguments[:1], condition(arguments[0], body)
    elif call.callee in ("throws", "rejects", "fail"):
        strength = Strength.EXACT if len(arguments) > 1 else Strength.LOOSE
    else:
        strength = comparison(operands, body, exact=not _LOOSE.search(call.callee))
    return call._replace(operands=tuple(operands), strength=strength)


def _expectation(body: Tokens, index: int) -> Assertion | None:
    """`expect(actual).not.toBe(expected)`"""
    chain = body[index : chain_end(body, index)]
    calls = [i for i in outermost(chain) if chain[i] == "("]
    if not calls:
        return None
    matchers = [chain[i] for i in outermost(chain, closing(chain, calls[0])) if is_name(chain[i])]
    operands = [operand for i in calls[:2] for operand in split(inside(chain, i), ",")[:1]]
    if not matchers or (len(calls) == 1 and "to" not in matchers):
        return None
    vague = (matchers[-1].startswith("toThrow") and len(operands) == 1) or any(
        at(operand, 0) == "expect" and _LOOSE.match(at(operand, 2)) for operand in operands
    )
    strength = comparison(operands, body, not vague and not any(map(_LOOSE.search, matchers)))
    return Assertion(tuple(chain), tuple(operands), strength, "expect")
