"""How what a test expects has changed. Such a change passes, and the person is shown it."""

from collections import Counter
from collections.abc import Callable, Iterator

from go_loop.testing.integrity.assertions import MOST_COMPARED, is_built_in, is_flipped, subjects
from go_loop.testing.integrity.findings import from_to
from go_loop.testing.integrity.rows import ChangedRow
from go_loop.testing.languages.functions import Assertion, Function, values_in
from go_loop.testing.languages.tokens import at, closing, is_literal, is_name, spell, words

_BINDS = {"let", "const", "var", "as", "for", "mut"}


def changed_assertions(
    old: Function,
    lost: list[Assertion],
    gained: list[Assertion],
    near: set[str],
    is_in_use: Callable[[str], bool],
) -> Iterator[str]:
    """Each as the rest of a sentence. What only says the same in another way is left out.

    `near` holds the tokens of the test as it is now, and of its helpers. `is_in_use` tells
    whether the project still has a name.
    """
    known = near | _variables(old) | {"nil"}
    for was in lost[:MOST_COMPARED]:
        if not (now := _closest(was, gained[:MOST_COMPARED])):
            continue
        swaps = _swaps(was, now)
        dropped = subjects(was) - known
        if swaps and not any(map(is_literal, swaps)):
            # A name that the project no longer has was renamed, so the tests had to follow.
            for name in sorted(dropped & swaps.keys()):
                if now.strength <= was.strength and (is_built_in(name) or is_in_use(name)):
                    yield f"now uses `{swaps[name]}` in place of `{name}`"
        elif swaps or _expects_something_else(was, now, dropped):
            yield f"changed an expectation from {from_to(spell(was.tokens), spell(now.tokens))}"


def _expects_something_else(old: Assertion, new: Assertion, dropped: set[str]) -> bool:
    """`dropped` holds the old one's names and values that the test no longer has anywhere."""
    values = set(filter(is_literal, dropped))
    has_new_value = any(map(is_literal, subjects(new) - subjects(old)))
    # An argument that is merely left out, as the "r" of `open(path, "r")`, was not expected.
    if values and (has_new_value or not values.isdisjoint(_outside_calls(old))):
        return True
    return is_flipped(old, new) or (bool(dropped) and subjects(old).isdisjoint(subjects(new)))


def _outside_calls(assertion: Assertion) -> Iterator[str]:
    for operand in assertion.operands:
        resume = 0
        for index, token in enumerate(operand):
            if index >= resume and token == "(" and is_name(at(operand, index - 1)):
                resume = closing(operand, index)
            elif index >= resume:
                yield token


def _closest(old: Assertion, gained: list[Assertion]) -> Assertion | None:
    was = set(words(old.tokens))
    candidates = (new for new in gained if new.strength)
    return min(candidates, key=lambda new: len(was ^ set(words(new.tokens))), default=None)


def _swaps(old: Assertion, new: Assertion) -> dict[str, str]:
    """If only some names became other names, or values other values: those pairs."""
    was, now = ([word for part in one.operands for word in words(part)] for one in (old, new))
    if len(was) != len(now) or sorted(was) == sorted(now):
        return {}
    pairs = [pair for pair in zip(was, now, strict=True) if pair[0] != pair[1]]
    is_alike = all(all(map(is_name, pair)) or all(map(is_literal, pair)) for pair in pairs)
    return dict(pairs) if is_alike else {}


def _variables(test: Function) -> set[str]:
    """The names that the test chose for itself."""
    tokens = test.tokens
    return {*test.fixtures} | {
        token
        for index, token in enumerate(tokens)
        if at(tokens, index - 1) in _BINDS
        or at(tokens, index + 1) in ("=", ":=", "=>")
        or (at(tokens, index + 1) == "," and at(tokens, index + 3) in ("=", ":="))
        if is_name(token)
    }


def changed_values(old: Function, new: Function, listed: list[ChangedRow]) -> Iterator[str]:
    """Values that gave way to another in the same spot: inputs, and what a variable expects."""
    in_rows = Counter(token for row in listed for token in row.was)
    dropped = old.literals - new.literals - in_rows
    added = new.literals - old.literals
    before = _spots(old)
    after = _spots(new)
    came = {spot: value for spot, value in after if value in added and (spot, value) not in before}
    replaced: dict[str, str] = {}
    for spot, value in before:
        if value in dropped and spot in came and (spot, value) not in after:
            replaced.setdefault(value, came[spot])
    # In a table whose rows are not read, such as `enumerate(cases)`, many values share a spot.
    old_values = list(values_in(old.tokens))
    new_values = list(values_in(new.tokens))
    if len(old_values) == len(new_values):
        for was, now in zip(old_values, new_values, strict=True):
            if was != now and was in dropped and now in added:
                replaced.setdefault(was, now)
    for was, now in replaced.items():
        yield f"changed an expectation or input from {from_to(was, now)}"


def _spots(test: Function) -> dict[tuple[tuple[str, str], str], None]:
    """Each value, with the word before it and then with the word after it, in order."""
    tokens = words(test.tokens)
    return {
        (spot, token): None
        for index, token in enumerate(tokens)
        if token in test.literals
        for spot in ((" ".join(tokens[max(index - 2, 0) : index]), ""), ("", at(tokens, index + 1)))
    }
