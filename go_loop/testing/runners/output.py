"""What runners print: Go's and Cargo's results, and the totals of the others."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from go_loop.engine.evidence import Check
from go_loop.system.shell import TAIL_BYTES, plain
from go_loop.testing.baseline import Outcome

CHUNK_BYTES = 1_000_000
_RESULT_LINE = re.compile(
    r"\n *(?:--- |ok\b|FAIL|ignored|\? |test |[Rr]unning |Doc-tests |Ran \d|Tests:? "
    r"|[#ℹ] (?:pass|fail) |(?:=+ )?\d+ (?:pass|fail))[^\n]{0,500}"
)
_STATUSES = {"PASS": "passed", "ok": "passed", "FAIL": "failed", "FAILED": "failed"}
_GO = re.compile(
    r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)\n|\n(ok  |FAIL)\t(\S+)(?=[\t ][\d(\[])",
)
_CARGO = re.compile(
    r"\n +(?:Running (?:unittests )?(\S+) \(.*?([^/]+)-\w+\)|Doc-tests (\S+))"
    r"|\ntest (.+?)(?: \(line \d+\))?(?: - should panic| - compile.*?)? \.\.\. "
    r"(?:.*\n(?!test ))*?(ok|FAILED|ignored)\b"
)
# Each matches a summary. Its group holds the number of tests that ran, in one or more parts.
_TOTALS = {
    "Python": r"\n(?:=+ )?(\d+ \w+(?:, \d+ \w+)*|no tests ran) in [\d.]+s|\nRan (\d+) tests? in ",
    "JavaScript": r"\n *Tests:?  +(\d.*)|\n[#ℹ] (?:pass|fail) (\d+)|\n  (\d+) (?:passing|failing)"
    r"|\n (\d+) (?:pass|fail)(?=\n)|\n(No test(?:s| files) found)",
    "Rust": r"\ntest result: \w+\. (\d+ passed; \d+ failed)",
    "Go": r"\n(\?) +\t\S+\t\[no test files\]|\nok  \t\S+\t.*(\[no tests to run\])",
}
# What a runner says, and its exit status, when all that is wrong is that there are no tests.
_FOUND_NONE = (
    (r"no tests ran in|\d+ (?:deselected|skipped|warnings?) in [\d.]+s|NO TESTS RAN", 5),
    (r"No test(?:s| files) found, exiting with code 1|no packages to test", 1),
    (r"Error: no test specified", 1),
)
_STOPPED = r"\n!+ (?:stopping after \d+ failure|(?:xdist\S+ )?Interrupted: )"
_FAIL_FAST = r"(?:^| )(?:--bail\b|--?failfast\b)"
# Lines that our hooks add, and passing tests that would push a failure out of the log's end.
_NOISE = re.compile(
    r"^(?:=== (?:RUN|PAUSE|CONT|NAME) .*| *--- PASS: .*|PASS| *# Subtest: .*"
    r"|(?:Test results|JSON report) written to.*\.report\.json"
    r"|( *)ok \d+ - .*\n\1  ---\n(?:\1  \w.*\n)*\1  \.\.\.)\n",
    re.MULTILINE,
)


def read_log(check: Check) -> str:
    """The end of the output whole, and only the result lines before it, to save memory.

    Every line follows a line break, since a pattern that starts with one is faster than `^`.
    """
    if not check.log:
        return ""
    results, size = [], Path(check.log).stat().st_size
    with open(check.log, "rb") as file:
        while size - file.tell() > 2 * CHUNK_BYTES:
            chunk = file.read(CHUNK_BYTES) + file.readline(CHUNK_BYTES // 2)
            results += _RESULT_LINE.findall("\n" + plain(chunk))
        return "".join([*results, "\n", plain(file.read()), "\n"])


def useful_end(log: str) -> str:
    text = _NOISE.sub("", log[-100 * TAIL_BYTES :]).rstrip()
    return text[-TAIL_BYTES:].split("\n", 1)[-1]


def totals(log: str) -> dict[str, int]:
    """How many tests ran, for each language whose runner printed a summary."""
    counts: dict[str, int] = defaultdict(int)
    for language, pattern in _TOTALS.items():
        for summary in re.finditer(pattern, log):
            parts = re.findall(r"(\d+)(?: passed| failed|$)", summary[summary.lastindex or 0])
            counts[language] += sum(map(int, parts))
    return dict(counts)


def found_none(check: Check) -> bool:
    return any(
        re.search(words, check.output)
        and (check.exit_status == status or check.output.endswith(f"] Error {status}"))
        for words, status in _FOUND_NONE
    )


def stopped_early(log: str, steps: list[str]) -> bool:
    """Whether a failure would have kept the remaining tests from running."""
    cargo_did = "\nerror: test failed, to rerun" in log and " --no-fail-fast" not in " ".join(steps)
    return cargo_did or bool(re.search(_STOPPED, log) or re.search(_FAIL_FAST, " ".join(steps)))


def go_outcomes(log: str, sources: Mapping[str, str]) -> list[Outcome]:
    files = _defined_in(sources, "_test.go", r"func (\w+)\(")
    outcomes: list[Outcome] = []
    tests: list[tuple[str, str]] = []
    for word, name, verdict, package in _GO.findall(log):
        if name:
            tests.append((name, _STATUSES.get(word, "skipped")))
            continue
        # A failure inside a package that passed is the output of a test, not a result.
        tests = [test for test in tests if verdict == "FAIL" or test[1] != "failed"]
        for name, status in tests:
            file = _best_file(files[name.split("/")[0]], package) or package
            outcomes.append(Outcome("Go", file, name, status))
        if verdict == "FAIL" and all(status != "failed" for _, status in tests):
            outcomes.append(Outcome("Go", package, "", "failed"))
        tests = []
    return outcomes


def cargo_outcomes(log: str, sources: Mapping[str, str]) -> list[Outcome]:
    if "\nrunning " not in log:
        return []
    files = _defined_in(sources, ".rs", r"fn (\w+)\s*\(")
    outcomes, target, crate = [], "", ""
    for path, binary, documented, name, word in _CARGO.findall(log):
        if not name:
            target, crate = path, binary or documented
        elif documentation := re.fullmatch(r"(\S+) -(.*)", name):
            file, name = documentation[1], f"example of{documentation[2] or ' the file'}"
            outcomes.append(Outcome("Rust", file, name, _STATUSES.get(word, "skipped")))
        else:
            file = _best_file(files[name.split("::")[-1]], f"{crate}/{target}/{name}") or target
            outcomes.append(Outcome("Rust", file, name, _STATUSES.get(word, "skipped")))
    return outcomes


def _defined_in(
    sources: Mapping[str, str], suffix: str, pattern: str
) -> defaultdict[str, list[str]]:
    files = defaultdict(list)
    for path, text in sources.items():
        for name in re.findall(pattern, text) if path.endswith(suffix) else ():
            files[name].append(path)
    return files


def _best_file(files: list[str], hint: str) -> str:
    """Neither runner names a test's file. Choose the path that best fits its package or module."""
    wanted = set(_parts(hint))

    def fit(file: str) -> int:
        parts = _parts(re.sub(r"[^/]*_test\.go$|(/mod)?\.rs$", "", file))
        return sum(2 if part in wanted else -1 for part in parts)

    return max(files, key=fit, default="")


def _parts(path: str) -> Iterator[str]:
    return (part[0] for part in re.finditer(r"\w+", path.replace("-", "_")))
