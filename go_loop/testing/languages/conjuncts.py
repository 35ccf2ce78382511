"""Splitting `assert a and b` into two assertions, so that the loss of one is seen."""

import re
from collections.abc import Iterable

from go_loop.testing.languages.functions import Assertion
from go_loop.testing.languages.strength import Strength, condition
from go_loop.testing.languages.tokens import Tokens, split, unwrapped

# The forms of assertion, without spaces, that require the condition at @ to be true, or false.
_REQUIRES_TRUE = re.compile(
    r"assert@|(\w+\.)*(assert!?|ok|True|isTrue|assertTrue)\((t,)?@[,)]"
    r"|(\w+\.)*(equal|strictEqual|assertEqual|assert_eq!)\(@,[Tt]rue[,)]"
    r"|expect\(@,?\)\.(toBeTruthy\(|to(Be|Equal|StrictEqual)\(true\))"
)
_REQUIRES_FALSE = re.compile(
    r"if(?:[^;]*;)?@|(\w+\.)*(False|isFalse|assertFalse)\((t,)?@[,)]"
    r"|expect\(@,?\)\.(toBeFalsy\(|to(Be|Equal|StrictEqual)\(false\))"
)
# A null check only protects the condition after it, so it may be dropped.
_GUARD = re.compile(r"\w+ (is not None|!==? (nil|null|undefined))")
_AND, _OR = ("and", "&&"), ("or", "||")


def split_conjunctions(assertions: Iterable[Assertion], body: Tokens) -> list[Assertion]:
    return [part for assertion in assertions for part in _split(assertion, body)]


def _split(whole: Assertion, body: Tokens) -> list[Assertion]:
    if not whole.operands or {*_AND, *_OR}.isdisjoint(whole.operands[0]):
        return [whole]
    tokens, test = whole.tokens, tuple(split(whole.operands[0], ";")[-1])
    start = next((i for i in range(len(tokens)) if tokens[i : i + len(test)] == test), 0)
    before, after = tokens[:start], tokens[start + len(test) :]
    form = "".join([*before, "@", *after])
    fails = bool(_REQUIRES_FALSE.match(form))
    parts = _conditions(test, fails)
    if len(parts) < 2 or not (fails or _REQUIRES_TRUE.match(form)):
        return [whole]
    return [
        whole._replace(
            tokens=(*before, *part, *after),
            operands=(part, *whole.operands[1:]),
            strength=Strength.TRIVIAL
            if _GUARD.fullmatch(" ".join(part))
            else min(whole.strength, condition(part, body, fails)),
        )
        for part in parts
    ]


def _conditions(test: Tokens, fails: bool) -> list[Tokens]:
    """The parts that each have to be true or, with `fails`, false."""
    test = unwrapped(test)
    binds_less = ("if", ":") if fails else ("if", ":", *_OR)  # the colon is a ternary's
    parts = split(test, *(_OR if fails else _AND))
    if len(parts) < 2 or len(split(test, *binds_less)) > 1:
        return [test]
    return [each for part in parts for each in _conditions(part, fails)]
