"""The few lines of a failed check's output that say what went wrong."""

import re

from go_loop.engine.text import shortened
from go_loop.testing.runners.registry import RUNNERS, any_of

MOST_LINES = 12
LINES_BEFORE = 4  # Those above an assertion have the test's name and the code that failed.
_LONGEST_LINE = 240
_CHARACTERS_READ = 300_000
_RULE = r"[-=_~^|.⎯ ]*"
_ANY_ERROR = r"^ *(?:[\w.]*(?:Error|Exception)\b.*:|error:)"


def excerpt(log: str, test: str = "") -> str:
    """Around the first assertion, or the first after `test` is named. With none, the end."""
    lines = _without_noise(log[-_CHARACTERS_READ:])
    failure = re.compile(any_of([_ANY_ERROR, *(runner.failure for runner in RUNNERS)]))
    named_at = next((n for n, line in enumerate(lines) if test in line), 0)
    failures = (n for n in range(named_at, len(lines)) if failure.search(lines[n]))
    failed_at = next(failures, len(lines))
    start = min(failed_at - LINES_BEFORE, len(lines) - MOST_LINES)
    shown = lines[max(0, start) :][:MOST_LINES]
    if len(shown) < len(lines):
        shown.insert(0, f"({len(shown)} of {len(lines)} lines)")
    return "\n".join(shown)


def _without_noise(log: str) -> list[str]:
    noise = re.compile(any_of([_RULE, *(runner.noise for runner in RUNNERS)]))
    lines = []
    for whole in log.split("\n"):
        line = shortened(whole.rstrip(), _LONGEST_LINE)
        if not noise.fullmatch(line.strip()):
            lines.append(re.sub(r"^_{3,} | _{3,}$", "", line))
    return lines
