"""The few lines of a failed check's output that say what went wrong."""

import re

from go_loop.engine.text import shortened

MOST_LINES = 12
LINES_BEFORE = 4  # Those above an assertion have the test's name and the code that failed.
_LONGEST_LINE = 240
_CHARACTERS_READ = 300_000
# Each matches a whole line, without its indentation.
_NOISE = re.compile(
    "|".join(
        [
            # Rules, banners and progress.
            r"[-=_~^|.⎯ ]*|[.EFsx]+|.*\[ *\d+%\]|=== .*|====+ .*|⎯+.*|\d+\.\.\d+",
            r"(?:platform|rootdir:|plugins:|cachedir:|configfile:|testpaths:|collect(?:ed|ing)) .*",
            r"TAP version \d+|RUN  v.*|Compiling \S+ v.*|Finished .* target.*|running \d+ tests?",
            r"Running .*\(target/.*|Doc-tests \S+|note: .*RUST_BACKTRACE.*|error: test failed, .*",
            # Tests that passed, and totals.
            r"(?:[✓✔]|ok \d*|--- PASS:|# Subtest:|PASS) .*|test .* \.\.\. ok|PASS|FAIL|failures:",
            r"[#ℹ] \w+ [\d.]+|Ran (?:\d+|all) test.*|FAILED \(.*|test result: .*",
            r"(?:Test Suites:|Tests:? |Snapshots:|Time: |Test Files |Start at |Duration ).*",
            r"(?:Test results|JSON report) written to.*",
            # The runner's own frames and fields.
            r"Traceback \(most recent call last\):|self = <.*|stack backtrace:|\d+: .*\w::.*",
            r"at /rustc/.*|.*\(node:[\w/]+:\d+:\d+\).*|at .*node_modules/.*",
            r"(?:duration_ms|failureType|type|generatedMessage|operator|stack): .*",
        ]
    )
)
_ASSERTION = re.compile(
    r"^E  |^ *(?:[\w.]*(?:Error|Exception)\b.*:|error(?:\[E\d+\])?:|● |panic:)"
    r"|panicked at|_test\.go:\d+:|error TS\d"
)


def excerpt(log: str, test: str = "") -> str:
    """Around the first assertion, or the first after `test` is named. With none, the end."""
    cut = (shortened(line.rstrip(), _LONGEST_LINE) for line in log[-_CHARACTERS_READ:].split("\n"))
    lines = [re.sub(r"^_{3,} | _{3,}$", "", s) for s in cut if not _NOISE.fullmatch(s.strip())]
    named_at = next((n for n, line in enumerate(lines) if test in line), 0)
    assertions = (n for n in range(named_at, len(lines)) if _ASSERTION.search(lines[n]))
    start = min(next(assertions, len(lines)) - LINES_BEFORE, len(lines) - MOST_LINES)
    shown = lines[max(0, start) :][:MOST_LINES]
    if len(shown) < len(lines):
        shown.insert(0, f"({len(shown)} of {len(lines)} lines)")
    return "\n".join(shown)
