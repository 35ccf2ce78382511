"""Tables that have a status column, in which each row can be a task."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from go_loop.engine.text import shortened
from go_loop.plans.markdown.marks import TICKS, Box, Status, is_done_status, is_known_status
from go_loop.plans.markdown.outline import Node, Outline
from go_loop.plans.markdown.words import read_wording
from go_loop.plans.prd.fields import DESCRIPTIONS, IDS, TITLES, plain
from go_loop.plans.prd.status import FLAG_KEYS, STATUS_KEYS

MAX_COLUMNS = 30

# markdown-it's rule for tables keeps no columns, and a mark has to be edited in place.
_BAR = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r":?-+:?")
_BOX = re.compile(r"(?:- )?\[([ xX~-])\]")
_ID = re.compile(r"\w[\w.-]{0,59}")
_YES_OR_NO = ("", "-", "x", "y", "n", "yes", "no", "true", "false")


class Cell(NamedTuple):
    column: int
    text: str


_MISSING = Cell(-1, "")  # A row may end early.


@dataclass(eq=False)
class Table:
    line: int
    section: Node
    header: list[str]  # in their plain spelling
    rows: list[Node]
    unknown: list[str]  # the statuses whose meaning is not sure

    @property
    def is_understood(self) -> bool:
        return 2 * len(self.unknown) <= len(self.rows)


def status_tables(outline: Outline) -> list[Table]:
    """The rows are not put in the tree, since they may turn out not to be the plan's tasks."""
    tables = []
    for section, header, lines in _tables(outline):
        if table := _status_table(outline, section, header, lines):
            tables.append(table)
    return tables


def _tables(outline: Outline) -> Iterator[tuple[Node, int, list[int]]]:
    """For each table, its section, the line of its header and the lines of its rows."""
    for section, paragraph in outline.paragraphs:
        for number in paragraph[1:]:
            line = outline.lines[number]
            if "|" in line and all(_RULE.fullmatch(cell.text) for cell in _cells(line)):
                below = range(number + 1, paragraph.stop)
                yield section, number - 1, list(takewhile(lambda n: "|" in outline.lines[n], below))
                break


def _cells(line: str) -> list[Cell]:
    cells = []
    column = 0
    for piece in _BAR.split(line):
        padding = len(piece) - len(piece.lstrip()) if piece.strip() else len(piece) // 2
        cells.append(Cell(column + padding, piece.strip()))
        column += len(piece) + 1
    first = 0 if cells[0].text else 1
    return cells[first:] if cells[-1].text else cells[first:-1]


def _status_table(outline: Outline, section: Node, line: int, lines: list[int]) -> Table | None:
    header = [plain(cell.text) for cell in _cells(outline.lines[line])[:MAX_COLUMNS]]
    cells = {number: _cells(outline.lines[number]) for number in lines}
    for row in cells.values():
        row += [_MISSING] * (len(header) - len(row))
    if len(header) < 2 or not cells:
        return None
    columns = [[row[at].text for row in cells.values()] for at in range(len(header))]
    status = _status_column(header, columns)
    if status is None:
        return None
    title = _title_column(header, columns, status)
    if 2 * sum(map(is_known_status, columns[title])) > len(cells):
        return None  # It is a legend of the statuses.
    id = _id_column(header, columns, (status, title))
    key = header[status] if header[status] in FLAG_KEYS else "status"
    tick = _usual_tick(columns[status], key)
    others = [
        cell.text
        for at, cell in enumerate(_cells(outline.lines[line])[:MAX_COLUMNS])
        if at != status
    ]
    names = shortened(f"Columns: {', '.join(others)}", 500)
    table = Table(line, section, header, [], [])
    for number, row in cells.items():
        node = Node(number, number + 1, words=read_wording(row[title].text), parent=section)
        node.header = names
        if not node.words.name:
            continue
        if id is not None:
            node.words.id = _bare(row[id].text)
        if row[status] is not _MISSING:
            node.box = _mark(outline, number, row[status], key, tick)
        table.rows.append(node)
        if not _is_a_flag(row[status].text):
            table.unknown.append(row[status].text)
    return table


def _mark(outline: Outline, line: int, cell: Cell, key: str, tick: str) -> Box:
    if box := _BOX.fullmatch(cell.text):
        column = cell.column + box.start(1)
        return Box(line, column, outline.offsets[line] + column, box[1])
    offset = outline.offsets[line] + cell.column
    return Status(line, cell.column, offset, cell.text, tick=tick, key=key)


def _is_a_status(text: str) -> bool:
    """A "Yes" is none, since only the name of its column says what it answers."""
    first_word = plain(text.partition(" ")[0])
    is_an_answer = bool(first_word) and first_word in _YES_OR_NO
    return bool(_BOX.fullmatch(text)) or (is_known_status(text) and not is_an_answer)


def _is_a_flag(text: str) -> bool:
    return _is_a_status(text) or text.lower() in _YES_OR_NO


def _status_column(header: list[str], columns: list[list[str]]) -> int | None:
    """The one that is headed so, or else the only one that holds mostly statuses."""
    for at, name in enumerate(header):
        if name in STATUS_KEYS and not any(_bare(text).isdigit() for text in columns[at]):
            return at
    found = []
    for at, name in enumerate(header):
        is_flags = name in FLAG_KEYS and all(map(_is_a_flag, columns[at]))
        if is_flags or 2 * sum(map(_is_a_status, columns[at])) >= len(columns[at]):
            found.append(at)
    return found[0] if len(found) == 1 else None


def _title_column(header: list[str], columns: list[list[str]], status: int) -> int:
    """The one that is headed so and holds more than ids, or else the first with phrases."""
    words = {at: len(" ".join(column).split()) for at, column in enumerate(columns) if at != status}
    headed = [at for at in words if header[at] in (*TITLES, *DESCRIPTIONS)]
    for at in headed:
        if words[at] > len(columns[at]):
            return at
    if headed:
        return headed[-1]
    phrases = (at for at in words if not all(_ID.fullmatch(_bare(text)) for text in columns[at]))
    return next((at for at in phrases if all(columns[at])), _first_with_names(columns, status))


def _first_with_names(columns: list[list[str]], status: int) -> int:
    others = [at for at in range(len(columns)) if at != status]
    return next((at for at in others if re.fullmatch(r"\D+", columns[at][0])), others[0])


def _id_column(header: list[str], columns: list[list[str]], taken: tuple[int, int]) -> int | None:
    at = 1 if taken[0] == 0 else 0
    ids = [_bare(text) for text in columns[at]]
    if at in taken or len(set(ids)) < len(ids) or not all(map(_ID.fullmatch, ids)):
        return None
    return at if header[at] in IDS or all(re.search(r"\d", id) for id in ids) else None


def _usual_tick(statuses: list[str], key: str) -> str:
    """The table's own way to say done, without any remark such as a date."""
    done = (text for text in statuses if is_done_status(text, key))
    usual = Counter(text for text in done if not re.search(r"[\d(:,—–]| - ", text))
    if usual:
        return usual.most_common(1)[0][0]
    are_signs = all(len(text) <= 2 and not text.isascii() for text in statuses)
    return TICKS[0] if are_signs and not "".join(statuses).isalpha() else "Done"


def _bare(text: str) -> str:
    return text.strip("*_`#. ")
