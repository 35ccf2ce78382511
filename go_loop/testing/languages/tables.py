"""The tables of cases that a test runs through, wherever in its file they are written."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping

from go_loop.testing.languages.functions import Function
from go_loop.testing.languages.tokens import (
    OPENERS,
    Tokens,
    at,
    inside,
    is_literal,
    is_name,
    outermost,
    split,
    words,
)

MOST_STEPS = 3  # from a loop, through variables, to a table


def add_tables(
    function: Function,
    loops: Iterable[Tokens],
    local: dict[str, Tokens],
    outer: dict[str, Tokens],
) -> Function:
    """Fill in the rows of what the function loops over, and the outer values that it names."""
    variables = ChainMap(local, outer)
    for loop in loops:
        rows = list(_rows(loop, variables, MOST_STEPS))
        function.rows.update(rows)
        function.unread_tables += not rows and any(map(is_name, loop))
    named = (outer.get(name, ()) for name in dict.fromkeys(function.tokens) if name not in local)
    values = [token for value in named if _is_data(value) for token in value]
    function.tokens = [*function.tokens, *values]
    return function


def _is_data(value: Tokens) -> bool:
    return at(value, 0) in (*OPENERS, "map", "&", "vec") or is_literal(at(value, 0))


def _rows(table: Tokens, variables: Mapping[str, Tokens], steps: int) -> Iterator[tuple[str, ...]]:
    if not steps:
        return
    if at(table, 0) in variables:
        yield from _rows(variables[table[0]], variables, steps - 1)
        return
    brackets = [index for index in outermost(table) if table[index] in OPENERS]
    if not brackets or not _is_data(table):
        return
    # In Go the type comes first, as in `[]struct{…}{…}`.
    start = brackets[-1] if table[brackets[-1]] == "{" else brackets[0]
    for row in split(inside(table, start), ","):
        if row[0] in ("...", "*"):
            yield from _rows(row[1:], variables, steps - 1)
        else:
            yield words(row)
