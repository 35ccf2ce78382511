"""`go test`. Its results are read from its output."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from go_loop.testing.baseline import MOST_RESULTS, ReportedTest, bounded
from go_loop.testing.manifests import has_file, text_or_nothing
from go_loop.testing.runners.base import Found, Invocation, NoTests, OtherCheck, TestRunner
from go_loop.testing.runners.definitions import Definitions
from go_loop.testing.runners.targets import Targets

_OPTIONS_WITH_A_PATH = r"-(?:C|coverpkg|coverprofile|modfile|overlay|run|skip|tags)"
_TEST_FUNCTION = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)
_STATUSES = {"pass": "passed", "ok": "passed", "fail": "failed"}
_TEST_LINE = re.compile(r" *--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_PACKAGE_LINE = re.compile(r"(ok  |FAIL)\t(\S+)[\t ][\d(\[]")
_JSON_LINE = re.compile(r'\{"Time":"[^"]*","Action":"(?:pass|fail|skip)"')


class Go(TestRunner):
    language = "Go"
    program = "go test"

    test_files = r"_test\.go$"
    settings_files = r"go\.(?:mod|sum|work)"

    result_lines = r'--- |ok(?! \d)\b|FAIL|\? |\{"Time"'
    totals = r"(\?) +\t\S+\t\[no test files\]|ok  \t\S+\t.*(\[no tests to run\])"
    chatter = r"=== (?:RUN|PAUSE|CONT|NAME) .*| *--- PASS: .*|PASS"
    noise = r"=== .*|(?:ok |--- PASS:) .*|PASS|FAIL"
    failure = r"^ *panic:|_test\.go:\d+:"
    load_failure = r"\[(?:build|setup) failed\]"
    no_tests = NoTests(step="go test", output="no packages to test", exit_status=1)

    def discover(self, folders: Sequence[Path]) -> Iterator[Found]:
        if has_file(folders[0], "go.mod"):
            yield Found("go test ./...")

    def other_checks(self, folders: Sequence[Path]) -> Iterator[OtherCheck]:
        if has_file(folders[0], "go.mod"):
            yield OtherCheck("go vet ./...")

    def package_managers(self, folders: Sequence[Path]) -> Iterator[str]:
        if has_file(folders[0], "go.mod"):
            yield "go"

    def select_files(self, call: Invocation, tests: Mapping[str, str]) -> list[str]:
        targets = Targets(call, _OPTIONS_WITH_A_PATH)
        files = targets.covered(file for file in tests if file.endswith(".go"))
        return self.select_tests(
            call, {file: _TEST_FUNCTION.findall(tests[file]) for file in files}
        )

    def select_tests(self, call: Invocation, names: Mapping[str, Collection[str]]) -> list[str]:
        functions = []
        for file, tests in names.items():
            if not file.endswith(".go"):
                return []
            functions += [name.partition("/")[0] for name in tests]
        if not functions:
            return []
        pattern = "|".join(dict.fromkeys(functions))
        packages = sorted({f"./{os.path.dirname(file)}" for file in names})
        return [*Targets(call, _OPTIONS_WITH_A_PATH).options, "-run", f"^({pattern})$", *packages]

    def install_hooks(self, hooks: Path, root: Path, env: Mapping[str, str]) -> dict[str, str]:
        return _with_flag(env, "-test.v")  # Unlike -v, only `go test` takes it.

    def scratch_env(self, root: Path, folder: Path, env: Mapping[str, str]) -> dict[str, str]:
        return _with_flag(env, "-count=1")  # With the test cache, a second run would not run.

    def results(self, lines: Iterable[str], sources: Mapping[str, str]) -> Iterator[ReportedTest]:
        functions = Definitions(sources, "_test.go", r"\nfunc (\w+)\(", os.path.dirname)
        methods = Definitions(
            sources, "_test.go", r"\nfunc \([\w *]+\) (Test\w+)\(", os.path.dirname
        )
        for package, tests in _packages(lines):
            has_failed = package.status == "failed"
            for test in tests:
                if test.status == "failed" and not has_failed:
                    continue  # Inside a package that passed, it is the output of a test.
                function, _, subtests = test.name.partition("/")
                method = subtests.partition("/")[0]  # A testify suite runs methods as subtests.
                file = methods.file_of(method, package.package)
                file = file or functions.file_of(function, package.package)
                yield ReportedTest(self.language, file or package.package, test.name, test.status)
            if has_failed and all(test.status != "failed" for test in tests):
                yield ReportedTest(self.language, package.package, "", "failed")

    def stopped_early(self, lines: Iterable[str], script: str) -> bool:
        return bool(re.search(r" --?failfast\b", script))


class _Event(NamedTuple):
    package: str  # For a test, only `-json` names it.
    name: str  # empty for the package as a whole
    status: str


def _packages(lines: Iterable[str]) -> Iterator[tuple[_Event, list[_Event]]]:
    """The end of each package, with its tests."""
    waiting: dict[str, list[_Event]] = defaultdict(list)
    count = 0
    for event in _events(lines):
        if not event.name:
            yield event, waiting.pop(event.package, []) or waiting.pop("", [])
        elif count <= MOST_RESULTS:  # This lets in one more, so that the excess shows.
            count += 1
            waiting[event.package].append(event)


def _events(lines: Iterable[str]) -> Iterator[_Event]:
    for line in lines:
        if test := _TEST_LINE.match(line):
            yield _event("", test[2], test[1])
        elif package := _PACKAGE_LINE.match(line):
            yield _event(package[2], "", package[1])
        elif _JSON_LINE.match(line):
            with suppress(ValueError, KeyError, RecursionError):
                row = json.loads(line)
                yield _event(str(row["Package"]), str(row.get("Test", "")), str(row["Action"]))


def _event(package: str, name: str, verdict: str) -> _Event:
    status = _STATUSES.get(verdict.strip().lower(), "skipped")
    return _Event(bounded(package), bounded(name), status)


def _with_flag(env: Mapping[str, str], flag: str) -> dict[str, str]:
    """Setting GOFLAGS overrides the flags that `go env -w` stored, so those are kept too."""
    flags = env.get("GOFLAGS") or _stored_flags(env)
    return {"GOFLAGS": f"{flags} {flag}".strip()}


def _stored_flags(env: Mapping[str, str]) -> str:
    home = Path(env.get("HOME") or os.devnull)
    config = Path(env.get("XDG_CONFIG_HOME") or home / ".config")
    files = [config / "go/env", home / "Library/Application Support/go/env"]
    if env.get("GOENV"):
        files = [Path(env["GOENV"])]
    stored = "\n".join(map(text_or_nothing, files))
    return " ".join(re.findall(r"(?m)^GOFLAGS=(.*)", stored))
