"""Assertions that are calls: `expect`, `assert` and their kin in JavaScript, Go and Rust."""

import re
from collections.abc import Collection

from go_loop.testing.languages.functions import Assertion, plain_call, with_message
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
    r"|^(any|anything|exist|ok|True|truthy|IsType)$"
)
_NODE_ASSERTS = re.compile(r"(not)?(deep)?(strict)?equal|ok|throws|rejects", re.IGNORECASE)
_LIBRARIES = {"assert", "require", "strict"}
# The methods of `t` in AVA, tap and tape, and those of a testify suite.
_METHODS = re.compile(
    r"(not?)?(deep|strict)?(equal|same|ok|match|regex|throws|rejects|true|false|nil|empty|zero"
    r"|error|contains|panics|len|greater|less|elements|jsoneq|indelta|istype)\w{0,12}"
    r"|is|not|truthy|falsy",
    re.IGNORECASE,
)
_TAKES_ONE = re.compile(
    r"assert|(is|not?)?(ok|true|false|nil|null|empty|zero|error|truthy|falsy|defined)f?",
    re.IGNORECASE,
)
_TAKES_TWO = re.compile(r"equal|_eq$|_ne$|^is$|match|contains|^len|^same", re.IGNORECASE)


def call_at(
    tokens: Tokens, bracket: int, body: Tokens, asserters: Collection[str]
) -> Assertion | None:
    """The call whose arguments start at `bracket`. `body` is the test that makes it."""
    index = bracket - 1 - (at(tokens, bracket - 1) == "!")
    name = at(tokens, index)
    if at(tokens, bracket) != "(" or not is_name(name):
        return None
    owner = _owner(tokens, index)
    if name == "expect" and not owner:
        return _expectation(tokens[index : chain_end(tokens, index)], body)
    arguments = split(inside(tokens, bracket), ",")
    call = plain_call(name, tokens[index : closing(tokens, bracket) + 1], arguments)
    is_method = owner in asserters and bool(_METHODS.fullmatch(name))
    if is_method or (owner in _LIBRARIES and name != "New"):
        call = _library_call(call, arguments, body)
        return call._replace(tokens=(owner, ".", *call.tokens), callee="assert")
    if owner == "console":  # console.assert only prints
        return None
    is_imported = not owner and _NODE_ASSERTS.fullmatch(name)
    if is_imported or name in ("assert", "assert_eq", "assert_ne"):
        return _library_call(call, arguments, body)
    if name in ("Assert", "New") and not any(list(one) != ["t"] for one in arguments):
        return None  # testify's `s.Assert()` and `assert.New(t)` only make an asserter
    return call


def _owner(tokens: Tokens, index: int) -> str:
    """What stands before the dot. Testify's `s.Require().Equal` counts as `require.Equal`."""
    if at(tokens, index - 1) != ".":
        return ""
    if at(tokens, index - 3) == "(" and at(tokens, index - 4) in ("Require", "Assert"):
        return tokens[index - 4].lower()
    return at(tokens, index - 2)


def _library_call(call: Assertion, arguments: list[Tokens], body: Tokens) -> Assertion:
    name = call.callee
    if arguments and list(arguments[0]) in (["t"], ["s", ".", "T", "(", ")"]):
        arguments = arguments[1:]
    needed = 1 if _TAKES_ONE.fullmatch(name) else 2 if _TAKES_TWO.search(name) else len(arguments)
    operands = arguments[: min(needed, 2)]
    if name in ("assert", "ok", "True", "true") and arguments:
        strength = condition(arguments[0], body)
    elif name in ("throws", "rejects", "fail"):
        strength = Strength.EXACT if len(arguments) > 1 else Strength.LOOSE
    else:
        strength = comparison(operands, body, exact=not _LOOSE.search(name))
    call = call._replace(operands=tuple(operands), strength=strength)
    return with_message(call, arguments[needed:])


def _expectation(chain: Tokens, body: Tokens) -> Assertion | None:
    """`expect(actual).not.toBe(expected)`"""
    calls = [i for i in outermost(chain) if chain[i] == "("]
    if not calls:
        return None
    end = closing(chain, calls[0])
    matchers = [chain[i] for i in outermost(chain, end) if is_name(chain[i])]
    operands = [operand for i in calls[:2] for operand in split(inside(chain, i), ",")[:1]]
    if not matchers or (len(calls) == 1 and "to" not in matchers):
        return None
    vague = (matchers[-1].startswith("toThrow") and len(operands) == 1) or any(
        at(operand, 0) == "expect" and _LOOSE.match(at(operand, 2)) for operand in operands
    )
    strength = comparison(operands, body, not vague and not any(map(_LOOSE.search, matchers)))
    subject, *message = split(inside(chain, calls[0]), ",") or [()]
    tokens = ("expect", "(", *subject, *chain[end:])
    return Assertion(
        tokens, tuple(operands), strength, "expect", message=sum(map(tuple, message), ())
    )
