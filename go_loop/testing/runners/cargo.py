"""`cargo test`. Its results are read from its output."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from go_loop.testing.baseline import ReportedTest
from go_loop.testing.manifests import has_file, text_or_nothing
from go_loop.testing.runners.base import Found, Invocation, TestRunner
from go_loop.testing.runners.definitions import Definitions

_ONE_PACKAGE = "cargo test"
_WORKSPACE = "cargo test --workspace"
_TEST_ATTRIBUTE = re.compile(r"#\[(?:cfg\(test\)|[\w:]{0,40}test\w{0,20}[\](])")
_STATUSES = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_TARGET_LINE = re.compile(r" +(?:Running (?:unittests )?(\S+) \((.*)\)|Doc-tests (\S+))")
_TEST_LINE = re.compile(
    r"test (.+?)(?: \(line \d+\))?(?: - should panic| - compile(?: fail)?)? \.\.\. (.*)"
)
_VERDICT = re.compile(r"(ok|FAILED|ignored)\b")


class Cargo(TestRunner):
    language = "Rust"
    program = "cargo test"

    test_files = r"(?:^|/)tests/[^/]*\.rs$|(?:^|[/._-])(?:tests?|spec)\.rs$"
    settings_files = r"Cargo\.toml"

    result_lines = r"ok(?! \d)\b|FAIL|ignored|test |[Rr]unning |Doc-tests |error: test"
    totals = r"test result: \w+\. (\d+ passed; \d+ failed)"
    noise = (
        r"Compiling \S+ v.*|Finished .* target.*|running \d+ tests?|Running .*\(target/.*"
        r"|Doc-tests \S+|note: .*RUST_BACKTRACE.*|error: test failed, .*|test .* \.\.\. ok"
        r"|failures:|test result: .*|stack backtrace:|\d+: .*\w::.*|at /rustc/.*"
    )
    failure = r"^ *error\[E\d+\]:|panicked at"
    load_failure = r"error\[E0"

    def has_inline_tests(self, path: str, text: str | None = None) -> bool:
        if not path.endswith(".rs"):
            return False
        return text is None or bool(_TEST_ATTRIBUTE.search(text))

    def may_report_source(self, path: str, text: str) -> bool:
        return path.endswith(".rs")

    def discover(self, folders: Sequence[Path]) -> Iterator[Found]:
        if "[workspace]" in text_or_nothing(folders[0] / "Cargo.toml"):
            yield Found(_WORKSPACE)
        elif has_file(folders[0], "Cargo.toml"):
            yield Found(_ONE_PACKAGE)

    def package_managers(self, folders: Sequence[Path]) -> Iterator[str]:
        if has_file(folders[0], "Cargo.toml"):
            yield "cargo"

    def select_files(self, call: Invocation, tests: Mapping[str, str]) -> list[str]:
        """Only an integration test can be chosen by its file."""
        files = [Path(file) for file in tests if file.endswith(".rs")]
        if not files or "--" in call.arguments:
            return []
        arguments = list(call.arguments)
        for file in files:
            if file.parent.name != "tests":
                return []
            arguments += ["--test", file.stem]
        return arguments

    def select_tests(self, call: Invocation, names: Mapping[str, Collection[str]]) -> list[str]:
        paths: list[str] = []
        for file, tests in names.items():
            has_example = any(" " in name for name in tests)  # Cargo names one by its line.
            if has_example or not file.endswith(".rs"):
                return []
            paths += tests
        if "--" in call.arguments:
            return []
        # The tests may be in several targets, and a failure in one would leave the rest unrun.
        arguments = [word for word in call.arguments if word != "--no-fail-fast"]
        return [*arguments, "--no-fail-fast", "--", "--exact", *dict.fromkeys(paths)]

    def without_fail_fast(self, command: str) -> str:
        if command in (_ONE_PACKAGE, _WORKSPACE):
            return f"{command} --no-fail-fast"
        return command

    def scratch_env(self, root: Path, folder: Path, env: Mapping[str, str]) -> dict[str, str]:
        """A build folder shared with other trees could keep the old code's build."""
        return {"CARGO_TARGET_DIR": str(root / "target")}

    def results(self, lines: Iterable[str], sources: Mapping[str, str]) -> Iterator[ReportedTest]:
        functions = Definitions(sources, ".rs", r"fn (\w+)\s*\(", _module_of)
        target = crate = name = ""
        has_begun = False
        for line in lines:
            has_begun = has_begun or line.startswith("running ")
            if found := _TARGET_LINE.match(line):
                target = found[1] or ""
                crate = found[3] or os.path.basename(found[2]).rpartition("-")[0]
            elif has_begun and (found := _TEST_LINE.match(line)):
                name = found[1]
                line = found[2]
            # With --nocapture the verdict follows the test's own output, on a later line.
            verdict = _VERDICT.match(line)
            if not name or not verdict:
                continue
            if example := re.fullmatch(r"(\S+) -(.*)", name):
                file = example[1]
                name = f"example of{example[2] or ' the file'}"
            else:
                file = functions.file_of(name.split("::")[-1], f"{crate}/{target}/{name}")
            yield ReportedTest(self.language, file or target, name, _STATUSES[verdict[1]])
            name = ""

    def stopped_early(self, lines: Iterable[str], script: str) -> bool:
        if " --no-fail-fast" in script:
            return False
        return any(line.startswith("error: test failed, to rerun") for line in lines)


def _module_of(file: str) -> str:
    return file.removesuffix(".rs").removesuffix("/mod")
