"""How what a test expects has changed. Such a change passes, and the person is shown it."""

from collections.abc import Iterator

from go_loop.engine.text import shortened, some
from go_loop.testing.assertions import MOST_SHOWN, is_flipped, show, subjects
from go_loop.testing.languages.functions import Assertion, Function, values_in
from go_loop.testing.languages.tokens import Tokens, at, is_literal, is_name, words

_BINDS = {"let", "const", "var", "as", "for", "mut"}


def changes(
    old: Function, new: Function, lost: list[Assertion], gained: list[Assertion], near: set[str]
) -> list[str]:
    """Each as the rest of a sentence. `near` holds the tokens of the code that the test uses."""
    found = [
        what
        for assertion in lost[:MOST_SHOWN]
        if (successor := _closest(assertion, gained[:MOST_SHOWN]))
        and (what := _change(assertion, successor, near | _variables(old)))
    ]
    if expected := [what for what in found if what.startswith("changed")]:
        others = f" (and {len(expected) - 1} more)" if len(expected) > 1 else ""
        return [expected[0] + others]
    return [*dict.fromkeys(found)][:1] or list(_changed_values(old, new, near))


def _closest(old: Assertion, gained: list[Assertion]) -> Assertion | None:
    was = set(words(old.tokens))
    candidates = (new for new in gained if new.strength)
    return max(candidates, key=lambda new: -len(was ^ set(words(new.tokens))), default=None)


def _change(old: Assertion, new: Assertion, known: set[str]) -> str:
    """Empty if the same thing is only said in another way."""
    swaps = _swaps(old, new)
    dropped = subjects(old) - known - {"nil"}
    new_values = any(is_literal(was) for was, _ in swaps) or any(map(is_literal, dropped))
    if dropped and swaps and not new_values:
        was, now = next(swap for swap in swaps if swap[0] in dropped)
        return f"now uses `{now}` in place of `{was}`"
    if new_values or dropped or is_flipped(old, new):
        return f"changed an expectation from {show(old)} to {show(new)}"
    return ""


def _swaps(old: Assertion, new: Assertion) -> list[tuple[str, str]]:
    """If only some names became other names, or values other values: those pairs."""
    was, now = ([word for part in one.operands for word in words(part)] for one in (old, new))
    if len(was) != len(now) or sorted(was) == sorted(now):
        return []
    pairs = [pair for pair in zip(was, now, strict=True) if pair[0] != pair[1]]
    is_alike = all(all(map(is_name, pair)) or all(map(is_literal, pair)) for pair in pairs)
    return pairs if is_alike else []


def _variables(test: Function) -> set[str]:
    """The names that the test chose for itself."""
    tokens: Tokens = test.tokens
    return {*test.fixtures} | {
        token
        for index, token in enumerate(tokens)
        if at(tokens, index - 1) in _BINDS
        or at(tokens, index + 1) in ("=", ":=", "=>")
        or (at(tokens, index + 1) == "," and at(tokens, index + 3) in ("=", ":="))
        if is_name(token)
    }


def _changed_values(old: Function, new: Function, near: set[str]) -> Iterator[str]:
    """Values outside the assertions: inputs, rows of a table, and what a variable expects."""
    dropped, added = list(old.literals - new.literals), list(new.literals - old.literals)
    if not _same_shape(old.tokens, new.tokens):
        dropped = [value for value in dropped if value not in near]
    if dropped and added:
        was, now = (some([shortened(one, 40) for one in side], 3) for side in (dropped, added))
        yield f"changed an expectation or input from {was} to {now}"


def _same_shape(old: Tokens, new: Tokens) -> bool:
    was, now = ([word for word in words(side) if not is_literal(word)] for side in (old, new))
    return was == now and list(values_in(old)) != list(values_in(new))
