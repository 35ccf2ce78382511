"""What became of the rows of a test's table of cases."""

from collections.abc import Mapping
from typing import NamedTuple

from go_loop.testing.integrity.assertions import without
from go_loop.testing.languages.functions import Function, values_in

MOST_ROWS = 200  # that are looked for in other tests


class RowChanges(NamedTuple):
    before: int = 0
    lost: int = 0  # Neither replaced by another row, nor a duplicate, nor now in another test.
    dropped: int = 0  # by how many the table is shorter
    moved_to: str = ""

    def excused(self, results: int) -> float:
        """How many of the test's results may go, since their rows were duplicates or moved."""
        return 0 if self.lost or not self.dropped else results * self.dropped / self.before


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
