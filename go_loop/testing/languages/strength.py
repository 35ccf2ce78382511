"""How much a comparison or a condition demands of the code."""

import re
from enum import IntEnum

from go_loop.testing.languages.tokens import (
    OPENERS,
    Tokens,
    at,
    chain_end,
    is_name,
    split,
    unwrapped,
    words,
)

_EQUAL, _UNEQUAL = ("==", "===", "is"), ("!=", "!==")
_VAGUE = {"true", "True", "isinstance", "type", "typeof", "instanceof"}
_WIDE_TOLERANCE = re.compile(r"\b(abs|rel) = [1-9][\d.]*( |$)")


class Strength(IntEnum):
    TRIVIAL = 0  # holds whatever the code does
    LOOSE = 1  # many wrong values would pass: not null, greater than, truthy
    PARTIAL = 2  # a part of the value is pinned down
    EXACT = 3


def comparison(operands: list[Tokens], body: Tokens, exact: bool = True) -> Strength:
    """The strength of comparing the operands. `body` is the test, where variables are set."""
    sides = [words(operand) for operand in operands]
    if all(_is_constant(side) for side in sides) or (len(sides) == 2 and sides[0] == sides[1]):
        return Strength.TRIVIAL
    values = [_value(side, body) for side in sides]
    circular = len(values) == 2 and values[0] == values[1]
    if circular or any(map(_is_vague, operands)) or all(_is_constant(value) for value in values):
        return Strength.LOOSE
    return Strength.EXACT if exact else Strength.LOOSE


def _is_vague(side: Tokens) -> bool:
    is_wide = "approx" in side and _WIDE_TOLERANCE.search(" ".join(side))
    return at(unwrapped(side), 0) in _VAGUE or at(side, len(side) - 1) == "ANY" or bool(is_wide)


def condition(tokens: Tokens, body: Tokens, fails: bool = False) -> Strength:
    """The strength of requiring this to be true or, with `fails`, to be false."""
    tokens = unwrapped(tokens)
    for separators, each_must_hold in (
        (("if", "else"), False),
        (("or", "||"), fails),
        (("and", "&&"), not fails),
    ):
        if len(parts := split(tokens, *separators)) > 1:
            strengths = [condition(part, body, fails) for part in parts]
            return max(strengths) if each_must_hold else min(*strengths, Strength.LOOSE)
    if len(sides := split(tokens, *_EQUAL, *_UNEQUAL, "in")) == 2:
        operator = tokens[len(sides[0])]
        negated = operator in _UNEQUAL or "not" in (sides[0][-1], sides[1][0])
        one_of_many = operator == "in" and sides[1][0] in OPENERS
        return comparison(sides, body, exact=negated == fails and not one_of_many)
    is_negative = at(tokens, 0) in ("not", "!")
    operands = split(tokens[is_negative:], "<", ">", "<=", ">=")
    return comparison(operands, body, exact=is_negative and len(operands) == 1)


def _is_constant(tokens: Tokens) -> bool:
    return not any(is_name(token) and token != "not" for token in tokens)


def _value(side: tuple[str, ...], body: Tokens) -> tuple[str, ...]:
    """Follow `expected = actual`, where a variable is set once to something simple."""
    for _ in range(3):
        if len(side) != 1 or not is_name(side[0]) or len(body) > 2000:
            break
        sets = [i for i, t in enumerate(body) if t == side[0] and at(body, i + 1) in ("=", ":=")]
        if len(sets) != 1 or at(body, sets[0] - 1) in (",", "mut", "."):
            break
        start = sets[0] + 2
        end = chain_end(body, start)
        if not re.match(r'[\w"]', at(body, start)) or not re.match(r"[\w;}]|$", at(body, end)):
            break
        side = words(body[start:end])
    return side
