"""The reports that a runner's hook leaves, however deep in a script the runner starts.

A report is a file `*.report.jsonl` in the hooks' folder, with a line for each test: a JSON list of
its language, file, name and status.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from go_loop.testing.baseline import ReportedTest

HOOKS = Path(__file__).parent / "hooks"
MOST_LINE_BYTES = 4_000_000


def read_reports(folder: Path, root: Path) -> Iterator[Iterator[ReportedTest]]:
    """The results of each runner process, oldest first."""
    for path in sorted(folder.glob("*.report.jsonl"), key=lambda path: path.stat().st_mtime_ns):
        yield _outcomes(path, f"{root}{os.sep}")


def _outcomes(report: Path, prefix: str) -> Iterator[ReportedTest]:
    with open(report, "rb") as lines:
        while line := lines.readline(MOST_LINE_BYTES):
            with suppress(ValueError, TypeError, RecursionError):  # cut short by a timeout
                language, file, name, status = map(str, json.loads(line))
                file = _relative(file, prefix)
                name = name.replace(prefix, "")
                if not os.path.isabs(file):  # Outside the tree is a fixture that some test ran.
                    yield ReportedTest(language, file, name, status)


def _relative(file: str, prefix: str) -> str:
    if os.path.isabs(file) and not file.startswith(prefix):  # It may be reached through a link.
        file = os.path.realpath(file)
    return file.removeprefix(prefix)
