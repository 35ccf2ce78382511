"""Tables and event lines, through rich."""

from collections.abc import Iterable

from rich.console import Console
from rich.table import Table
from rich.text import Text

from go_loop.engine.events import Event
from go_loop.engine.text import printable

_STYLES = {
    "iteration": "bold",
    "passed": "green",
    "rejected": "yellow",
    "snag": "red",
    "parked": "red",
    "tool": "dim",
}
_FLUSH_LEFT = ("start", "permissions", "baseline_started", "baseline", "iteration", "ended")


def console() -> Console:
    """Piped output is never wrapped."""
    terminal = Console(highlight=False)
    return terminal if terminal.is_terminal else Console(highlight=False, width=10_000)


def table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> Table:
    grid = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        grid.add_row(*(Text(printable(str(cell))) for cell in row))
    return grid


def event_line(event: Event) -> Text:
    kind = str(event.get("kind"))
    text = printable(str(event.get("text", ""))).encode(errors="replace").decode()
    return Text(text if kind in _FLUSH_LEFT else f"  {text}", _STYLES.get(kind, ""))
