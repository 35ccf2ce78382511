"""Following each test through moves, renames and merges."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable

from go_loop.checks.suite.syntax.cases import Case
from go_loop.checks.suite.syntax.tokens import is_literal, is_name, words

MOST_CANDIDATES = 200


def _asserted(case: Case) -> tuple[tuple[str, ...], ...]:
    return tuple(words(found.tokens) for found in case.assertions if found.strength)


# Ways to recognise a test, surest first. An empty key recognises nothing.
_KEYS: tuple[Callable[[Case], Hashable], ...] = (
    lambda case: (case.is_test, case.file, case.path, words(case.tokens)),
    lambda case: (case.is_test, case.file, case.path),
    lambda case: (case.path[-1], words(case.tokens)),
    lambda case: words(case.tokens) and (case.is_test, words(case.tokens)),
    lambda case: case.path,
    lambda case: case.path[-1],
    lambda case: _asserted(case) and (_asserted(case), frozenset(case.literals)),
)


def successors(before: list[Case], now: list[Case]) -> dict[Case, Case]:
    """For each old case that lives on, the new one that it lives on in."""
    found: dict[Case, Case] = {}
    for key in _KEYS:
        taken = set(found.values())
        waiting: dict[Hashable, deque[Case]] = defaultdict(deque)
        for case in now:
            if case not in taken:
                waiting[key(case)].append(case)
        for case in before:
            if case not in found and key(case) and (queue := waiting.get(key(case))):
                found[case] = queue.popleft()
    origins = {new: old for old, new in found.items()}
    edited = [
        case
        for case in now
        if case.is_test and (case not in origins or origins[case].literals != case.literals)
    ]
    by_file = defaultdict(list)
    for case in edited:
        by_file[case.file].append(case)
    for case in before:
        if case.is_test and case not in found:
            near = [*by_file[case.file][:MOST_CANDIDATES], *edited[:MOST_CANDIDATES]]
            if heir := next((new for new in near if _inherits(case, new, origins.get(new))), None):
                found[case] = heir
    _add_rewritten(before, now, found)
    return found


def _add_rewritten(before: list[Case], now: list[Case], found: dict[Case, Case]) -> None:
    """A new test that stands where a lost one stood, under most of its name, is that test."""
    taken = set(found.values())
    following = {(new.file, previous): new for new, previous in _in_order(now) if new not in taken}
    for old, previous in _in_order(before):
        new = following.pop((old.file, previous and found.get(previous, previous)), None)
        if new and old not in found and len(_title(old) & _title(new)) * 2 > len(_title(old)):
            found[old] = new


def _in_order(cases: list[Case]) -> list[tuple[Case, Case | None]]:
    """Each test with the one above it in its file."""
    tests = [case for case in cases if case.is_test]
    pairs = zip(tests, [None, *tests], strict=False)
    return [(test, above if above and above.file == test.file else None) for test, above in pairs]


def _title(case: Case) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[^\W_A-Z]+", case.path[-1])} - {"test"}


def _inherits(old: Case, new: Case, origin: Case | None) -> bool:
    return _absorbs(old, new, origin) or (origin is None and _one_word_apart(old, new))


def _absorbs(old: Case, new: Case, origin: Case | None) -> bool:
    """The new test has gained the values of the old, and calls what it called."""
    gained = new.literals - (origin.literals if origin else Counter())
    if not old.literals:
        return origin is None and bool(_asserted(old)) and {*_asserted(old)} <= {*_asserted(new)}
    called = {found.callee for found in old.assertions if found.callee and not found.strength}
    return not old.literals - gained and called <= set(new.tokens)


def parts_of(old: Case, candidates: list[Case]) -> list[Case]:
    """The tests that the old one was split into, if between them they keep all its values."""
    called = {found.callee for found in old.assertions}
    parts = [
        new
        for new in candidates[:MOST_CANDIDATES]
        if new.literals & old.literals and called & {found.callee for found in new.assertions}
    ]
    return [] if old.literals - sum((new.literals for new in parts), Counter()) else parts


def _one_word_apart(old: Case, new: Case) -> bool:
    """Renamed along with the function that it tests, or with its expected value."""
    if len(old.tokens) != len(new.tokens):
        return False
    swaps = {pair for pair in zip(old.tokens, new.tokens, strict=True) if pair[0] != pair[1]}
    return len(swaps) == 1 and any(all(map(kind, *swaps)) for kind in (is_name, is_literal))
