"""The results of `go test` and `cargo test`, which are read from their output."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from go_loop.testing.baseline import MOST_RESULTS, Outcome, bounded

_STATUSES = {"pass": "passed", "ok": "passed", "fail": "failed", "failed": "failed"}
_GO_TEST = re.compile(r" *--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_GO_PACKAGE = re.compile(r"(ok  |FAIL)\t(\S+)[\t ][\d(\[]")
_GO_EVENT = re.compile(r'\{"Time":"[^"]*","Action":"(?:pass|fail|skip)"')
_CARGO_TARGET = re.compile(r" +(?:Running (?:unittests )?(\S+) \((.*)\)|Doc-tests (\S+))")
_CARGO_TEST = re.compile(
    r"test (.+?)(?: \(line \d+\))?(?: - should panic| - compile(?: fail)?)? \.\.\. (.*)"
)
_CARGO_VERDICT = re.compile(r"(ok|FAILED|ignored)\b")


class _Definitions:
    """Neither runner names a test's file, so it is looked up in the sources."""

    def __init__(self, sources: Mapping[str, str], suffix: str, pattern: str) -> None:
        self._files: dict[str, list[str]] = defaultdict(list)
        for path, text in sources.items():
            for name in re.findall(pattern, text) if path.endswith(suffix) else ():
                self._files[name].append(path)

    def file_of(self, name: str, hint: str) -> str:
        """Of the files that define the name, the one that best fits its package or module."""
        wanted = set(_parts(hint))

        def fit(file: str) -> int:
            module = (
                os.path.dirname(file) if file.endswith(".go") else file[:-3].removesuffix("/mod")
            )
            return sum(2 if part in wanted else -1 for part in _parts(module))

        return max(self._files.get(name, ()), key=fit, default="")


def _parts(path: str) -> list[str]:
    return re.findall(r"\w+", path.replace("-", "_"))


def go_outcomes(lines: Iterable[str], sources: Mapping[str, str]) -> Iterator[Outcome]:
    functions = _Definitions(sources, "_test.go", r"\nfunc (\w+)\(")
    methods = _Definitions(sources, "_test.go", r"\nfunc \([\w *]+\) (Test\w+)\(")
    for package, has_failed, tests in _go_packages(lines):
        # A failure inside a package that passed is the output of a test, not a result.
        tests = [(name, status) for name, status in tests if has_failed or status != "failed"]
        for name, status in tests:
            function, method, *_ = *name.split("/"), ""  # A testify suite runs methods as subtests.
            file = methods.file_of(method, package) or functions.file_of(function, package)
            yield Outcome("Go", file or package, name, status)
        if has_failed and all(status != "failed" for _, status in tests):
            yield Outcome("Go", package, "", "failed")


def _go_packages(lines: Iterable[str]) -> Iterator[tuple[str, bool, list[tuple[str, str]]]]:
    """Each package, whether it failed, and its tests. Only `-json` names a test's package."""
    waiting: dict[str, list[tuple[str, str]]] = defaultdict(list)
    count = 0
    for package, name, word in _go_events(lines):
        if not name:
            yield package, word == "fail", waiting.pop(package, []) or waiting.pop("", [])
        elif (count := count + 1) <= MOST_RESULTS + 1:  # one more, so that the excess shows
            waiting[bounded(package)].append((bounded(name), _STATUSES.get(word, "skipped")))


def _go_events(lines: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    """The package, the test and the verdict. Either of the first two may be empty."""
    for line in lines:
        if test := _GO_TEST.match(line):
            yield "", test[2], test[1].lower()
        elif package := _GO_PACKAGE.match(line):
            yield package[2], "", package[1].lower()
        elif _GO_EVENT.match(line):
            with suppress(ValueError, KeyError, RecursionError):
                event = json.loads(line)
                yield str(event["Package"]), str(event.get("Test", "")), str(event["Action"])


def cargo_outcomes(lines: Iterable[str], sources: Mapping[str, str]) -> Iterator[Outcome]:
    functions = _Definitions(sources, ".rs", r"fn (\w+)\s*\(")
    target = crate = name = ""
    has_begun = False
    for line in lines:
        has_begun = has_begun or line.startswith("running ")
        if found := _CARGO_TARGET.match(line):
            target, crate = (
                found[1] or "",
                found[3] or os.path.basename(found[2]).rpartition("-")[0],
            )
        elif has_begun and (found := _CARGO_TEST.match(line)):
            name, line = found[1], found[2]
        # With --nocapture the verdict follows the test's own output, on a later line.
        if not name or not (verdict := _CARGO_VERDICT.match(line)):
            continue
        status = _STATUSES.get(verdict[1].lower(), "skipped")
        if example := re.fullmatch(r"(\S+) -(.*)", name):
            yield Outcome("Rust", example[1], f"example of{example[2] or ' the file'}", status)
        else:
            file = functions.file_of(name.split("::")[-1], f"{crate}/{target}/{name}")
            yield Outcome("Rust", file or target, name, status)
        name = ""
