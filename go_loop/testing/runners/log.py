"""Reading a runner's output, of any size, in flat memory."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from go_loop.engine.evidence import Check
from go_loop.system.shell import TAIL_BYTES, plain
from go_loop.testing.runners.registry import RUNNERS, any_of


class ResultLines:
    """The lines of a log that may hold a result. They are kept on disk, to be read many times."""

    def __init__(self, scratch: Path) -> None:
        self._path = scratch / "result-lines"
        self._path.write_text("")
        starts = any_of(runner.result_lines for runner in RUNNERS)
        # A pattern that starts with a line break is faster than `^`.
        self._pattern = re.compile(rf"\n( {{0,200}}(?:{starts})[^\n]{{0,2000}})")

    def add(self, output: bytes) -> None:
        with open(self._path, "a", encoding="utf-8") as kept:
            for line in self._pattern.finditer("\n" + plain(output)):
                kept.write(f"{line[1]}\n")

    def __iter__(self) -> Iterator[str]:
        with open(self._path, encoding="utf-8") as kept:
            yield from (line[:-1] for line in kept)


def read_log(check: Check, most: int = 2_000_000) -> str:
    """The end of a check's output, up to this many bytes."""
    if not check.log:
        return ""
    with open(check.log, "rb") as file:
        file.seek(max(0, os.path.getsize(check.log) - most))
        return plain(file.read(most))


def useful_end(check: Check) -> str:
    """Without the lines that our hooks add, and the passing tests that would bury a failure."""
    chatter = any_of(runner.chatter for runner in RUNNERS)
    end = read_log(check, 100 * TAIL_BYTES)
    text = re.sub(rf"(?m)^(?:{chatter})\n", "", f"\n{end}\n").rstrip()
    return text[-TAIL_BYTES:].split("\n", 1)[-1]
