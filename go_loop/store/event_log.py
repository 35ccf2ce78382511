"""A run's `events.jsonl`: what happened, for `tail` and for whoever shows progress."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from go_loop.store.files import FORMAT_VERSION, append_line, json_lines, timestamp


def append(folder: Path, event: dict[str, object]) -> None:
    now = time.time()
    row = {"version": FORMAT_VERSION, "ts": timestamp(now), "at": round(now, 2), **event}
    append_line(folder / "events.jsonl", json.dumps(row))


def each(folder: Path) -> Iterator[dict[str, object]]:
    """All whole events, with only one in memory at a time."""
    with suppress(FileNotFoundError), open(folder / "events.jsonl", "rb") as file:
        for line in file:
            if line.endswith(b"\n"):
                yield from json_lines(line)


def read(folder: Path, offset: int = 0) -> tuple[list[dict[str, object]], int]:
    """The whole events from a byte offset on, and the offset after them."""
    with suppress(FileNotFoundError), open(folder / "events.jsonl", "rb") as file:
        file.seek(offset)
        data = file.read()
        data = data[: data.rfind(b"\n") + 1]
        return list(json_lines(data)), offset + len(data)
    return [], offset
