"""What became of the rows of a test's table of cases."""

from collections.abc import Callable, Iterator, Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from go_loop.testing.integrity.assertions import is_built_in, without
from go_loop.testing.integrity.findings import as_code, from_to
from go_loop.testing.languages.functions import Function, values_in
from go_loop.testing.languages.tokens import at, is_literal, is_name

MOST_ROWS = 200  # that are looked for in other tests
MOST_CANDIDATES = 50  # new rows that one old row is compared with
_PUNCTUATION = set("()[]{},:=")


class RowChanges(NamedTuple):
    before: int = 0
    lost: int = 0  # Neither replaced by another row, nor a duplicate, nor now in another test.
    dropped: int = 0  # by how many the table is shorter
    moved_to: str = ""

    def excused(self, results: int) -> float:
        """How many of the test's results may go, since their rows were duplicates or moved."""
        return 0 if self.lost or not self.dropped else results * self.dropped / self.before


class ChangedRow(NamedTuple):
    row: tuple[str, ...]  # as it is now
    was: tuple[str, ...]  # the part of it that changed
    now: tuple[str, ...]

    def in_words(self) -> str:
        row = as_code(" ".join(self.row))
        change = from_to(_spaced(self.was), _spaced(self.now))
        return f"has a row, {row}, that changed an expectation or input from {change}"


def _spaced(values: tuple[str, ...]) -> str:
    return " ".join(values) or "(nothing)"


def changed_rows(
    old: Function, new: Function, is_in_use: Callable[[str], bool]
) -> Iterator[ChangedRow]:
    """Each row that gave way to one with other values. Other rows may have those values too."""
    labels = {*old.labels, *new.labels}
    gone = list((old.rows - new.rows).elements())
    added = list((new.rows - old.rows).elements())

    def content(row: tuple[str, ...]) -> tuple[str, ...]:
        return _content(row, labels)

    gone, added = without(gone, added, content), without(added, gone, content)
    for was in gone[:MOST_ROWS]:
        if not added:
            return
        now = max(
            added[:MOST_CANDIDATES], key=lambda row: SequenceMatcher(None, was, row).quick_ratio()
        )
        added.remove(now)
        if not _follows_a_rename(content(was), content(now), is_in_use):
            yield ChangedRow(now, *_differing(content(was), content(now)))


def _differing(
    was: tuple[str, ...], now: tuple[str, ...]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Both without the start and the end that they share. One value is kept to compare with."""
    while len(was) > 1 and len(now) > 1 and was[0] == now[0]:
        was = was[1:]
        now = now[1:]
    while len(was) > 1 and len(now) > 1 and was[-1] == now[-1]:
        was = was[:-1]
        now = now[:-1]
    return was, now


def _content(row: tuple[str, ...], labels: set[str]) -> tuple[str, ...]:
    """A row's values, names and operators, without its title, field names and punctuation."""
    values = set(values_in(row))
    content = []
    for index, token in enumerate(row):
        is_field_name = is_name(token) and at(row, index + 1) in (":", "=")
        is_title = token in labels or (token.startswith('"') and token not in values)
        if not is_field_name and not is_title and token not in _PUNCTUATION:
            content.append(token)
    return tuple(content)


def _follows_a_rename(
    was: tuple[str, ...], now: tuple[str, ...], is_in_use: Callable[[str], bool]
) -> bool:
    """Whether all that changed is names that the project no longer has."""
    if len(was) != len(now):
        return False
    replaced = [old for old, new in zip(was, now, strict=True) if old != new]
    return not any(
        is_literal(token) or not is_name(token) or is_built_in(token) or is_in_use(token)
        for token in replaced
    )


def compare_rows(
    old: Function,
    new: Function,
    running: Mapping[Function, Function | None],
    helpers: list[Function],
) -> RowChanges:
    """`running` maps each test that runs today to the old test that it came from."""
    if new.unread_tables > old.unread_tables:  # The rows may have moved to another file.
        return RowChanges(old.rows.total())
    dropped = max(old.rows.total() - new.rows.total(), 0)
    gone = old.rows.keys() - new.rows.keys()
    added = new.rows.keys() - old.rows.keys()
    gone -= {row for helper in helpers for row in helper.rows}
    if len(gone) <= len(added):
        return RowChanges(old.rows.total(), 0, dropped)
    homes = [home for row in sorted(gone)[:MOST_ROWS] if (home := _home(row, new.file, running))]
    lost = max(len(gone) - len(added) - len(homes), 0)
    moved_to = next((home.path[-1] for home in homes if home is not new), "")
    return RowChanges(old.rows.total(), lost, dropped, moved_to)


def _home(
    row: tuple[str, ...], file: str, running: Mapping[Function, Function | None]
) -> Function | None:
    """The test that has gained this row or, in the same file, all of its values."""
    values = set(values_in(row))
    for test, origin in running.items():
        if row in test.rows and not (origin and row in origin.rows):
            return test
        if values and test.file == file and values <= _gained_values(test, origin):
            return test
    return None


def _gained_values(test: Function, origin: Function | None) -> set[str]:
    """Those of its new rows and assertions, or all of them for a new test."""
    if origin is None:
        return set(test.literals)
    rows = test.rows.keys() - origin.rows.keys()
    unrolled = (found.tokens for found in without(test.assertions, origin.assertions))
    return {value for tokens in (*rows, *unrolled) for value in values_in(tokens)}
