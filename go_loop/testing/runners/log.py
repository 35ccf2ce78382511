"""Reading a runner's output, of any size, in flat memory."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from go_loop.engine.evidence import Check
from go_loop.system.shell import TAIL_BYTES, plain

# The lines that may hold a result. A pattern that starts with a line break is faster than `^`.
_RESULT_LINE = re.compile(
    r"\n( {0,200}(?:--- |ok(?! \d)\b|FAIL|ignored|\? |test |[Rr]unning |Doc-tests |Ran \d|Tests:? "
    r"|[#ℹ] (?:pass|fail) |(?:=+ )?(?:\d+ [a-z]|no tests)|No test|!|error: test|\{\"Time\")"
    r"[^\n]{0,2000})"
)
# Lines that our hooks add, and passing tests that would push a failure out of the log's end.
_NOISE = re.compile(
    r"^(?:=== (?:RUN|PAUSE|CONT|NAME) .*| *--- PASS: .*|PASS| *# Subtest: .*"
    r"|(?:Test results|JSON report) written to.*\.report\.json"
    r"|( *)ok \d+ - .*\n\1  ---\n(?:\1  \w.*\n)*\1  \.\.\.)\n",
    re.MULTILINE,
)


class ResultLines:
    """The lines of a log that may hold a result. They are kept on disk, to be read many times."""

    def __init__(self, scratch: Path) -> None:
        self._path = scratch / "result-lines"
        self._path.write_text("")

    def add(self, output: bytes) -> None:
        with open(self._path, "a", encoding="utf-8") as kept:
            kept.writelines(f"{line}\n" for line in _RESULT_LINE.findall("\n" + plain(output)))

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
    text = _NOISE.sub("", f"\n{read_log(check, 100 * TAIL_BYTES)}\n").rstrip()
    return text[-TAIL_BYTES:].split("\n", 1)[-1]
