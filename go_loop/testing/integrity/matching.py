"""Following each test through moves, renames and merges."""

import os
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator

from go_loop.testing.languages.functions import Function, values_in
from go_loop.testing.languages.tokens import is_literal, is_name, name_parts, words

MOST_CANDIDATES = 200


def _asserted(function: Function) -> tuple[tuple[str, ...], ...]:
    return tuple(words(found.tokens) for found in function.assertions if found.strength)


# Ways to recognise a test, surest first. An empty key matches nothing.
_KEYS: tuple[Callable[[Function], Hashable], ...] = (
    lambda function: (function.is_test, function.file, function.path, words(function.tokens)),
    lambda function: (function.is_test, function.file, function.path),
    lambda function: (function.path[-1], words(function.tokens)),
    lambda function: words(function.tokens) and (function.is_test, words(function.tokens)),
    lambda function: function.path,
    lambda function: function.path[-1],
    lambda function: _asserted(function) and (_asserted(function), frozenset(function.literals)),
)


def match_tests(before: list[Function], now: list[Function]) -> dict[Function, Function]:
    """Maps each old function to the new function that it became, if there is one."""
    found: dict[Function, Function] = {}
    for key in _KEYS:
        taken = set(found.values())
        waiting: dict[Hashable, deque[Function]] = defaultdict(deque)
        for function in now:
            if function not in taken:
                waiting[key(function)].append(function)
        for function in before:
            if function not in found and key(function) and (queue := waiting.get(key(function))):
                found[function] = queue.popleft()
    _add_twins(before, now, found)
    origins = {new: old for old, new in found.items()}
    edited = [
        function
        for function in now
        if function.is_test
        and (function not in origins or origins[function].literals != function.literals)
    ]
    by_file = defaultdict(list)
    for function in edited:
        by_file[function.file].append(function)
    for function in before:
        if function.is_test and function not in found:
            near = [*by_file[function.file][:MOST_CANDIDATES], *edited[:MOST_CANDIDATES]]
            if match := next(
                (new for new in near if _replaces(function, new, origins.get(new))), None
            ):
                found[function] = match
    _add_rewritten(before, now, found)
    return found


def _add_twins(
    before: list[Function], now: list[Function], found: dict[Function, Function]
) -> None:
    """Match a lost test to one that does all the same: in its file, or by its name next door."""
    alike = defaultdict(list)
    for new in now:
        if new.is_test and not new.mark:
            alike[new.file].append(new)
            alike[_folder_and_name(new)].append(new)
    for old in before:
        if old.is_test and old not in found and _asserted(old):
            near = [
                *alike[old.file][:MOST_CANDIDATES],
                *alike[_folder_and_name(old)][:MOST_CANDIDATES],
            ]
            if twin := next((new for new in near if _does_the_same(new, old)), None):
                found[old] = twin


def _folder_and_name(test: Function) -> str:
    """In another folder, the same text may import and test other code."""
    return f"{os.path.dirname(test.file)}::{test.path[-1]}"


def _does_the_same(new: Function, old: Function) -> bool:
    """Whether the new test does all that the old one does, and on the way only asserts more."""
    if (new.setup, new.fixtures) != (old.setup, old.fixtures):
        return False
    extra = Counter(word for tokens in {*_asserted(new)} - {*_asserted(old)} for word in tokens)
    waiting = deque(_steps(old))
    for word in _steps(new):
        if waiting and word == waiting[0]:
            waiting.popleft()
        elif waiting and (extra[word] > 0 or word in (".", "await")):
            extra[word] -= 1
        else:
            break
    return not waiting


def _steps(test: Function) -> Iterator[str]:
    """Its words, with the expected values in lower case.

    When two tests pass that expect "etag" and "ETag" of the same thing, they check the same.
    """
    expectations = (found for found in test.assertions if found.callee == "expect")
    operands = (operand for found in expectations for operand in found.operands)
    expected = {one[0] for one in operands if len(one) == 1 and test.literals[one[0]] == 1}
    return (word.lower() if word in expected else word for word in words(test.tokens))


def _add_rewritten(
    before: list[Function], now: list[Function], found: dict[Function, Function]
) -> None:
    """Match each lost test to the new one in its file that is most like it, if any is."""
    taken = set(found.values())
    above = dict([*_in_order(before), *_in_order(now)])
    added = defaultdict(list)
    for new in now:
        if new.is_test and new not in taken:
            added[new.file].append(new)
    moved_to = {old.file: new.file for old, new in found.items() if old.is_test}
    pairs = [
        (old, new)
        for old in before
        if old.is_test and old not in found
        for new in (added[old.file] or added[moved_to.get(old.file, "")])[:MOST_CANDIDATES]
    ]
    for old, new in sorted(pairs, key=lambda pair: _likeness(*pair), reverse=True):
        previous = above[old]
        in_place = (previous and found.get(previous, previous)) is above[new]
        if old not in found and new not in taken and _is_rewrite(old, new, in_place):
            found[old] = new
            taken.add(new)


def _likeness(old: Function, new: Function) -> float:
    return _share(old.vocabulary, new.vocabulary) + _share(_title(old), _title(new))


def _share(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def _is_rewrite(old: Function, new: Function, in_place: bool) -> bool:
    """A new test of the same function is not enough: it has to keep some of the same case."""
    keeps_title = len(_title(old) & _title(new)) * 2 > len(_title(old))
    keeps_call = not set(old.calls).isdisjoint(new.calls)
    keeps_value = not old.literals or not old.literals.keys().isdisjoint(new.literals)
    kept = len(old.vocabulary & new.vocabulary) / (len(old.vocabulary) or 1)
    keeps_case = keeps_call and keeps_value and kept >= (0.3 if in_place else 0.6)
    return keeps_case or (keeps_title and in_place)


def _in_order(functions: list[Function]) -> list[tuple[Function, Function | None]]:
    """Each test with the one above it in its file."""
    tests = [function for function in functions if function.is_test]
    pairs = zip(tests, [None, *tests], strict=False)
    return [(test, above if above and above.file == test.file else None) for test, above in pairs]


def _title(function: Function) -> set[str]:
    return set(name_parts(function.path[-1])) - {"test", "should"}


def _replaces(old: Function, new: Function, origin: Function | None) -> bool:
    return _absorbs(old, new, origin) or (origin is None and _one_word_apart(old, new))


def _absorbs(old: Function, new: Function, origin: Function | None) -> bool:
    """Whether the new test gained the old one's rows or values, and makes the same calls."""
    if set(old.calls) <= set(new.calls) and _became_rows(old, new, origin):
        return True
    gained = new.literals - (origin.literals if origin else Counter())
    if not old.literals:
        return origin is None and bool(_asserted(old)) and {*_asserted(old)} <= {*_asserted(new)}
    called = {found.callee for found in old.assertions if found.callee and not found.strength}
    return not old.literals - gained and called <= set(new.tokens)


def _became_rows(old: Function, new: Function, origin: Function | None) -> bool:
    """Whether the new test gained most of the old one's rows, or a row made of its values."""
    gained = new.rows - (origin.rows if origin else Counter())
    if old.rows:
        return bool(old.rows & gained) and (old.rows & new.rows).total() * 2 > old.rows.total()
    rows = (set(values_in(row)) for row in gained)
    return any(row <= old.literals.keys() and len(row) * 2 >= len(old.literals) > 0 for row in rows)


def parts_of(old: Function, candidates: list[Function]) -> list[Function]:
    """The tests that the old one was split into, if between them they keep all its values."""
    called = {found.callee for found in old.assertions}
    parts = [
        new
        for new in candidates[:MOST_CANDIDATES]
        if new.literals & old.literals and called & {found.callee for found in new.assertions}
    ]
    return [] if old.literals - sum((new.literals for new in parts), Counter()) else parts


def _one_word_apart(old: Function, new: Function) -> bool:
    """Whether the bodies differ in one name or value only, as after a function was renamed."""
    if len(old.tokens) != len(new.tokens):
        return False
    swaps = {pair for pair in zip(old.tokens, new.tokens, strict=True) if pair[0] != pair[1]}
    return len(swaps) == 1 and any(all(map(kind, *swaps)) for kind in (is_name, is_literal))
