"""Whether a test still demands as much as it did."""

import builtins
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any, TypeVar

from go_loop.engine.text import some
from go_loop.testing.integrity.findings import as_code, from_to
from go_loop.testing.languages.functions import Assertion, Function
from go_loop.testing.languages.strength import Strength
from go_loop.testing.languages.tokens import (
    is_literal,
    is_name,
    name_parts,
    outermost,
    spell,
    words,
)

Item = TypeVar("Item")

MOST_COMPARED = 100  # new assertions, with each lost one
_COMPARING = re.compile(r"(?i)abs$|close|near|equal|^eq$|same|match")
_NEGATIONS = {"not", "no", "!", "!=", "!==", "false", "falsy"}
_EQUALITY = {"==", "===", "!=", "!==", "equal", "equals", "be", "is", "nil", "empty"}
_YES_OR_NO = {"true", "truthy", "false", "falsy", "called"}
_NOTHING = {"nil", "none", "null", "undefined"}
_PARTIAL = {
    "in",
    "assertIn",
    "assertNotIn",
    "toContain",
    "toHaveProperty",
    "toMatch",
    "toMatchObject",
}


def _identity(assertion: Assertion) -> object:
    return words(assertion.tokens), assertion.strength, assertion.certain


def without(
    items: Iterable[Item], others: Iterable[Item], key: Callable[[Any], object] = _identity
) -> list[Item]:
    """The items that are left when each of the others cancels one with the same key."""
    spare = Counter(map(key, others))
    rest = []
    for item in items:
        spare[key(item)] -= 1
        if spare[key(item)] < 0:
            rest.append(item)
    return rest


def weakenings(
    old: Function, new: Function, lost: list[Assertion], gained: list[Assertion]
) -> Iterator[str]:
    """Each way in which the assertions demand less, as the rest of a sentence."""
    conditional = {words(assertion.tokens) for assertion in gained if not assertion.certain}
    doubtful = [one for one in lost if one.certain and words(one.tokens) in conditional]
    for assertion in doubtful:
        yield f"can now pass without checking {as_code(spell(assertion.tokens))}"
    lost = without(lost, doubtful)
    gained = without(gained, doubtful, lambda one: words(one.tokens))
    keeps_values = old.literals.keys() <= new.literals.keys()
    if not keeps_values:  # A partial match is weaker only if some expected values were dropped.
        lost, gained = ([*map(_downgrade_partial, side)] for side in (lost, gained))
    new_rows = new.rows.total() - old.rows.total()
    is_tabled = new_rows >= (1 if keeps_values else max(len(lost), 1))
    unmet, spare = _not_replaced(lost, gained, is_tabled or not old.literals - new.literals)
    for assertion in unmet:
        if weaker := _take_weaker(spare, assertion):
            yield f"weakened {from_to(spell(assertion.tokens), spell(weaker.tokens))}"
        else:
            yield f"lost the assertion {as_code(spell(assertion.tokens))}"


def lost_calls(old: Function, new: Function, beside: list[Function]) -> Iterator[str]:
    """The calls that a test without assertions no longer makes, as the rest of a sentence.

    Its last call is what it tests, and the others set the scene, so they may be swapped freely.
    A call may also have been renamed, or have moved to one of the functions beside it.
    """
    made = set(new.calls).union(*(function.calls for function in beside))
    dropped = [name for name in dict.fromkeys(old.calls) if name not in made]
    added = {*new.calls, *new.fixtures} - {*old.calls, *old.fixtures}
    if dropped and (not added or (old.calls[-1] in dropped and len(dropped) > len(added))):
        names = some([f"`{name}`" for name in dropped], 5)
        yield f"asserts nothing, and can now pass without calling {names}"
    elif new.is_placeholder and not old.is_placeholder:
        yield "no longer runs any code"


def is_built_in(name: str) -> bool:
    return hasattr(builtins, name) or name in ("Error", "RangeError", "EOF", "nil", "null")


def is_flipped(old: Assertion, new: Assertion) -> bool:
    """Whether a yes about something became a no about it, or the reverse."""
    was = _wording(old)
    now = _wording(new)
    if not old.operands or not new.operands or _says_no(was) == _says_no(now):
        return False
    # Nearly any value satisfies "not equal", so it is the opposite of nothing but "is null".
    is_inequality = (
        new.strength <= Strength.LOOSE and _EQUALITY & {*now} and not _YES_OR_NO & {*now}
    )
    return (not is_inequality or bool(_NOTHING & {*was} & {*now})) and _is_same_subject(old, new)


def _wording(assertion: Assertion) -> list[str]:
    return [part for token in assertion.tokens if token[0] != '"' for part in name_parts(token)]


def _says_no(wording: list[str]) -> bool:
    return sum(word in _NEGATIONS for word in wording) % 2 == 1


def _is_same_subject(old: Assertion, new: Assertion) -> bool:
    """Whether both are about the same names. Their expected values may differ."""
    was, now = ({token for token in subjects(one) if is_name(token)} for one in (old, new))
    was = was - {"not"}
    now = now - {"not"}
    return len(was & now) * 2 > len(was) or words(old.operands[0]) == words(new.operands[0])


def _is_partial(assertion: Assertion) -> bool:
    tokens = assertion.tokens
    return tokens[0] != "if" and any(tokens[index] in _PARTIAL for index in outermost(tokens))


def _downgrade_partial(assertion: Assertion) -> Assertion:
    most = Strength.PARTIAL if _is_partial(assertion) else Strength.EXACT
    return assertion._replace(strength=min(assertion.strength, most))


def _not_replaced(
    lost: list[Assertion], gained: list[Assertion], keeps_values: bool
) -> tuple[list[Assertion], list[Assertion]]:
    """The lost assertions that nothing makes up for, and the gained ones that are left over."""
    sound = [assertion for assertion in gained if assertion.strength and assertion.certain]
    if sound:  # A bare failure rules out a branch, and a direct assertion needs no branches.
        lost = [one for one in lost if one.tokens != ("fail",)]
    if keeps_values and sound and len(sound) == len(gained):
        # Several assertions became one loop or one comparison over the same values.
        strongest = max(assertion.strength for assertion in sound)
        values = [a for a in lost if any(map(is_literal, a.tokens)) and a.strength <= strongest]
        lost = without(lost, values)
    spare = sorted(gained, key=_rank)
    unmet = []
    alike = {words(one.tokens): one for one in sound}  # as when only a helper has changed
    for assertion in sorted(lost, key=_rank, reverse=True):
        near = filter(None, [alike.get(words(assertion.tokens)), *sound[:MOST_COMPARED]])
        if cover := next((new for new in near if _covers(new, assertion)), None):
            spare = [one for one in spare if one is not cover]
        elif opposite := next(
            (new for new in spare[:MOST_COMPARED] if _opposes(new, assertion)), None
        ):
            spare.remove(opposite)
        else:
            unmet.append(assertion)
    return [one for one in unmet if not _take_replacement(spare, one)], spare


def _opposes(new: Assertion, old: Assertion) -> bool:
    """`not.toContain` demands as much as `toContain`, but it is no match for `toEqual`."""
    is_comparable = _is_partial(old) or not _is_partial(new)
    return bool(new.strength) and new.certain and is_comparable and is_flipped(old, new)


def _covers(new: Assertion, old: Assertion) -> bool:
    """Whether `a == b` became a wider comparison, or a call like `is_close(a, b)`."""
    if not subjects(old) or not subjects(old) <= subjects(new):
        return False
    called = {name for part in new.operands for name, after in pairwise(part) if after == "("}
    is_wrapped = any(_COMPARING.search(name) for name in called - subjects(old))
    return new.strength >= old.strength or is_wrapped


def _take_replacement(spare: list[Assertion], lost: Assertion) -> bool:
    for index, other in enumerate(spare):
        if other.strength >= lost.strength and other.certain >= lost.certain:
            del spare[index]
            return True
    return False


def _take_weaker(spare: list[Assertion], lost: Assertion) -> Assertion | None:
    weaker = [other for other in spare[:MOST_COMPARED] if other.strength < lost.strength]
    closest = max(weaker, key=lambda other: len(subjects(other) & subjects(lost)), default=None)
    if closest:
        spare.remove(closest)
    return closest


def _rank(assertion: Assertion) -> tuple[Strength, bool]:
    return assertion.strength, assertion.certain


def subjects(assertion: Assertion) -> set[str]:
    return {t for operand in assertion.operands for t in operand if is_name(t) or is_literal(t)}
