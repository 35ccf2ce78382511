"""Per-test results from JUnit XML, which nearly every runner can write."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.parsers import expat

from go_loop.testing.baseline import JUNIT, ReportedTest
from go_loop.testing.languages.tokens import name_parts

CHUNK_BYTES = 500_000
MOST_TAG_BYTES = 8_000_000  # The parser holds a whole tag, with its attributes, in memory.
MOST_DEPTH = 100
_STATUSES = {"failure": "failed", "error": "failed", "skipped": "skipped"}


class JUnitFiles:
    """The reports that a command writes. Make this before the command runs."""

    def __init__(self, patterns: Iterable[str], folder: Path) -> None:
        self._patterns = list(patterns)
        self._folder = folder
        self._before = self._versions()

    def fresh(self) -> list[Path]:
        """Those that were written since. A stale report says nothing about today's code."""
        return sorted(path for path, _ in self._versions().items() - self._before.items())

    def _versions(self) -> dict[Path, tuple[int, int, int]]:
        versions = {}
        for pattern in self._patterns:
            for name in glob.iglob(pattern, root_dir=self._folder, recursive=True):
                path = (self._folder / name).resolve()
                if path.is_file():
                    stat = path.stat()
                    versions[path] = (stat.st_ino, stat.st_size, stat.st_mtime_ns)
        return versions


def junit_outcomes(report: Path, folder: Path, root: Path) -> Iterator[ReportedTest]:
    """A report that cannot be read counts as a failure, since it may have held one."""
    cases = _Cases(folder, root)
    parser = expat.ParserCreate()
    parser.StartElementHandler = cases.start
    parser.EndElementHandler = cases.end
    parser.EntityDeclHandler = _refuse
    try:
        with open(report, "rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                parser.Parse(chunk)
                if file.tell() - parser.CurrentByteIndex > MOST_TAG_BYTES:
                    _refuse()
                yield from cases.take()
        parser.Parse(b"", True)
        yield from cases.take()
    except (expat.ExpatError, ValueError, LookupError, OSError):
        yield ReportedTest(
            JUNIT, f"{os.path.relpath(report, root)} (not readable as XML)", "", "failed"
        )


def _refuse(*_: object) -> None:
    raise ValueError("This is no report that a runner wrote.")


class _Cases:
    def __init__(self, folder: Path, root: Path) -> None:
        self._folder = folder
        self._root = root
        self._open: list[dict[str, str]] = []  # the attributes of the enclosing elements
        self._status = "passed"
        self._finished: list[ReportedTest] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._open) > MOST_DEPTH:
            _refuse()
        self._open.append(
            {key: attributes.get(key, "")[:5000] for key in ("name", "classname", "file")}
        )
        if tag == "testcase":
            was_left_out = attributes.get("status") in ("notrun", "disabled")
            self._status = "skipped" if was_left_out else "passed"
        elif self._status != "failed":
            self._status = _STATUSES.get(tag, self._status)

    def end(self, tag: str) -> None:
        case = self._open.pop()
        if tag == "testcase":
            suite = self._open[-1] if self._open else case
            group = case["classname"] or suite["name"]
            file = case["file"] or suite["file"]
            # A class that only repeats the file's name would rename the tests when the file moves.
            is_group = (
                file and group != case["name"] and {*name_parts(group)} - {"", *name_parts(file)}
            )
            name = f"{group} > {case['name']}" if is_group else case["name"]
            self._finished.append(
                ReportedTest(JUNIT, self._in_tree(file or group), name, self._status)
            )

    def _in_tree(self, file: str) -> str:
        path = os.path.join(self._folder, file)
        return os.path.relpath(path, self._root) if os.path.isfile(path) else file

    def take(self) -> list[ReportedTest]:
        finished = self._finished
        self._finished = []
        return finished
