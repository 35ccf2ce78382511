"""Whether a test still demands as much as it did."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any, TypeVar

from go_loop.engine.text import shortened
from go_loop.testing.languages.functions import Assertion, Function
from go_loop.testing.languages.strength import Strength
from go_loop.testing.languages.tokens import (
    CLOSERS,
    OPENERS,
    Tokens,
    is_literal,
    is_name,
    outermost,
    spell,
    words,
)

Item = TypeVar("Item")

MOST_SHOWN = 100
_COMPARING = re.compile(r"(?i)abs$|close|near|equal|^eq$|same|match")
# Words that negate an assertion. "Not equal" is left out, since nearly any value satisfies it.
_NEGATION = re.compile(r"true|false|truthy|falsy|not(?![ .]*(tobe\b|\w*equal))|!(?!=)|[ .]")
_PARTIAL = {"in", "assertIn", "toContain", "toHaveProperty", "toMatch", "toMatchObject"}
_LOOPS = {"for", "forEach", "each", "parametrize"}


def _identity(assertion: Assertion) -> object:
    return words(assertion.tokens), assertion.strength, assertion.certain


def without(
    items: Iterable[Item], others: Iterable[Item], key: Callable[[Any], object] = _identity
) -> list[Item]:
    """The items that are left when each of the others cancels one with the same key."""
    spare, rest = Counter(map(key, others)), []
    for item in items:
        spare[key(item)] -= 1
        if spare[key(item)] < 0:
            rest.append(item)
    return rest


def weakening(old: Function, new: Function, lost: list[Assertion], gained: list[Assertion]) -> str:
    """How the test was weakened, as the end of a sentence. Empty if it was not."""
    if _table_rows(new) < _table_rows(old) and not Counter(new.tokens) - Counter(old.tokens):
        return "lost rows of its table of cases."
    conditional = {words(assertion.tokens) for assertion in gained if not assertion.certain}
    for assertion in lost:
        if assertion.certain and words(assertion.tokens) in conditional:
            return f"can now pass without checking {_show(assertion)}."
    keeps_values = not old.literals - new.literals
    if not keeps_values:  # A partial match is weaker only if some expected values were dropped.
        lost, gained = ([*map(_downgrade_partial, side)] for side in (lost, gained))
    for assertion in _not_replaced(lost, gained, keeps_values):
        if weaker := [other for other in gained if other.strength < assertion.strength]:
            return f"weakened {_show(assertion)} to {_show(weaker[0])}."
        return f"lost the assertion {_show(assertion)}."
    return ""


def lost_call(old: Function, new: Function, beside: list[Function]) -> str:
    """Which call a test without assertions no longer makes, as the end of a sentence.

    A call may have been renamed, or have moved to one of the functions beside it.
    """
    dropped = old.calls - new.calls.union(*(function.calls for function in beside))
    if len(dropped) > len(new.calls - old.calls):
        return f"asserts nothing, and can now pass without calling `{min(dropped)}`."
    if new.is_placeholder and not old.is_placeholder:
        return "no longer runs any code."
    return ""


def change(old: Function, new: Function, lost: list[Assertion], gained: list[Assertion]) -> str:
    """How what the test expects has changed, as the end of a sentence."""
    dropped, added = old.literals - new.literals, new.literals - old.literals
    if lost and gained:
        return f"changed an expectation from {_show(lost[0])} to {_show(gained[0])}."
    if dropped and added:
        was, now = (", ".join(values)[:MOST_SHOWN] for values in (dropped, added))
        return f"changed an expectation or input from {was} to {now}."
    return ""


def _downgrade_partial(assertion: Assertion) -> Assertion:
    tokens = assertion.tokens
    if tokens[0] != "if" and any(tokens[index] in _PARTIAL for index in outermost(tokens)):
        return assertion._replace(strength=min(assertion.strength, Strength.PARTIAL))
    return assertion


def _not_replaced(
    lost: list[Assertion], gained: list[Assertion], keeps_values: bool
) -> list[Assertion]:
    sound = [assertion for assertion in gained if assertion.strength and assertion.certain]
    if keeps_values and sound and len(sound) == len(gained):
        # Several assertions became one loop or one comparison over the same values.
        strongest = max(assertion.strength for assertion in sound)
        values = [a for a in lost if any(map(is_literal, a.tokens)) and a.strength <= strongest]
        lost = without(lost, values)
    spare, unmet = sorted(gained, key=_rank), []
    for assertion in sorted(lost, key=_rank, reverse=True):
        if cover := next((new for new in sound[:MOST_SHOWN] if _covers(new, assertion)), None):
            spare = without(spare, [cover])
        else:
            unmet.append(assertion)
    return [assertion for assertion in unmet if not _take_replacement(spare, assertion)]


def _covers(new: Assertion, old: Assertion) -> bool:
    """Whether `a == b` became a wider comparison, a call like `is_close(a, b)`, or its negation."""
    was, now = (" ".join(words(one.tokens)).lower() for one in (old, new))
    if was != now and _NEGATION.sub("", was) == _NEGATION.sub("", now):
        return True
    if not _subjects(old) or not _subjects(old) <= _subjects(new):
        return False
    called = {name for part in new.operands for name, after in pairwise(part) if after == "("}
    is_wrapped = any(_COMPARING.search(name) for name in called - _subjects(old))
    return new.strength >= old.strength or is_wrapped


def _take_replacement(spare: list[Assertion], lost: Assertion) -> bool:
    for index, other in enumerate(spare):
        if other.strength >= lost.strength and other.certain >= lost.certain:
            del spare[index]
            return True
    return False


def _rank(assertion: Assertion) -> tuple[Strength, bool]:
    return assertion.strength, assertion.certain


def _subjects(assertion: Assertion) -> set[str]:
    return {t for operand in assertion.operands for t in operand if is_name(t) or is_literal(t)}


def _table_rows(function: Function) -> int:
    def count(tokens: Tokens) -> int:
        pairs = pairwise(token for token in tokens if token != ",")
        return sum(left in CLOSERS and right in OPENERS for left, right in pairs)

    if not _LOOPS & set(function.tokens):
        return 0
    return count(function.tokens) - sum(count(a.tokens) for a in function.assertions if a.strength)


def _show(assertion: Assertion) -> str:
    text = spell(assertion.tokens).replace("\n", " ")
    return f"`{shortened(text, MOST_SHOWN)}`"
