"""`node --test`, jest, vitest and mocha, which share their files and `hooks/preload.cjs`.

Bun's and Deno's own runners are found here too, but give no per-test results.
"""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from go_loop.git.listing import all_files
from go_loop.testing.manifests import has_file, package_json, package_scripts, text_or_nothing
from go_loop.testing.runners.base import Found, Invocation, NoTests, OtherCheck, Sign, TestRunner
from go_loop.testing.runners.reports import HOOKS
from go_loop.testing.runners.targets import Targets

_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_DENO_FILES = ("deno.json", "deno.jsonc")
_DENO_TASK = re.compile(r'"test"\s*:\s*"')
_SCRIPT = r"\.[cm]?[jt]sx?$"
_NAMED_AS_A_TEST = rf"(?:^|[/._-])(?:tests?|spec){_SCRIPT}"
_CHECK_SCRIPTS = (
    "lint",
    "lint:check",
    "format:check",
    "typecheck",
    "type-check",
    "check-types",
    "check:types",
    "check",
    "build",
)
_PLACEHOLDER = "no test specified"  # in the script that `npm init` writes
_OPTIONS_WITH_A_PATH = (
    r"-[cgrt]|--(?:grep|require|import|loader|config|file|dir|root(?:Dir)?|ignore|exclude)"
)
_NAME_OPTIONS = {
    "--test": "--test-name-pattern",
    "jest": "--testNamePattern",
    "vitest": "--testNamePattern",
    "mocha": "--grep",
}
_OWN_NAME_FILTER = re.compile(r"(?:-[tgfi]|--(?:f?grep|invert|test-?[nN]ame-?[pP]attern))(?:=|$)")
_WHOLE_FILE = "the file as a whole"  # the preload's name for a script that defines no test


class Node(TestRunner):
    language = "JavaScript"
    program = r"(?:--test|jest|vitest|mocha)(?:\.m?js)?"

    test_files = (
        rf"{_NAMED_AS_A_TEST}|(?:^|/)test-[^/]*\.[cm]?js$"
        rf"|(?:^|/)(?:tests?|__tests__)/(?!_*(?:helper|support|fixture|util|setup|mock)).*{_SCRIPT}"
    )
    support_files = r"(?:^|/)(?:__(?:tests|mocks|snapshots)__/|setupTests\.\w+$)"
    settings_files = (
        r"(?:package|tsconfig.*)\.json|(?:jest|vite|vitest|babel)\.(?:config|setup)\..*"
        r"|\.(?:babelrc|mocharc).*"
    )

    result_lines = r"Tests:? |[#ℹ] (?:pass|fail) |\d+ [a-z]|No test"
    totals = (
        r" *Tests:?  +(\d.*)|[#ℹ] (?:pass|fail) (\d+)|  (\d+) (?:passing|failing)"
        r"| (\d+) (?:pass|fail)$|(No test(?:s| files) found)"
    )
    chatter = (
        r" *# Subtest: .*|(?:Test results|JSON report) written to.*\.report\.json"
        r"|(?P<indent> *)ok \d+ - .*\n(?P=indent)  ---\n(?:(?P=indent)  \w.*\n)*(?P=indent)  \.\.\."
    )
    noise = (
        r"⎯+.*|\d+\.\.\d+|TAP version \d+|RUN  v.*|(?:[✓✔]|ok \d*|# Subtest:|PASS) .*"
        r"|[#ℹ] \w+ [\d.]+|Ran (?:\d+|all) test.*|(?:Test results|JSON report) written to.*"
        r"|(?:Test Suites:|Tests:? |Snapshots:|Time: |Test Files |Start at |Duration ).*"
        r"|.*\(node:[\w/]+:\d+:\d+\).*|at .*node_modules/.*"
        r"|(?:duration_ms|failureType|type|generatedMessage|operator|stack): .*"
    )
    failure = r"^ *● |error TS\d"
    load_failure = (
        r"Cannot find (?:module|package)|does not provide an export|Named export '"
        r"|Failed to (?:load url|resolve)|error TS2"
    )
    no_tests = NoTests(
        step=f"jest|vitest|mocha|{_PLACEHOLDER}",
        output=(
            r"No test(?:s| files) found, exiting with code 1"
            rf"|Error: {_PLACEHOLDER}|Error: No test files found"
        ),
        exit_status=1,
    )

    def may_report_source(self, path: str, text: str) -> bool:
        return "import.meta.vitest" in text

    def discover(self, folders: Sequence[Path]) -> Iterator[Found]:
        folder = folders[0]
        if has_file(folder, "package.json"):
            yield from self._package_command(folder, _manager_of(folders))
        if has_file(folder, *_DENO_FILES):
            if any(_DENO_TASK.search(text_or_nothing(folder / name)) for name in _DENO_FILES):
                yield Found("deno task test", Sign.BUILD_TOOL)
            elif self._test_files_in(folder):
                yield Found("deno test", Sign.BUILD_TOOL)

    def _package_command(self, folder: Path, manager: str) -> Iterator[Found]:
        script = package_scripts(folder).get("test", "")
        if script.strip() and _PLACEHOLDER not in script:
            # `bun test` is Bun's own runner, not the script.
            yield Found("bun run test" if manager == "bun" else f"{manager} test")
        elif manager == "bun":  # `bun init` writes no test script, since the runner is built in.
            texts = map(text_or_nothing, self._test_files_in(folder))
            if any("bun:test" in text for text in texts):
                yield Found("bun test")

    def _test_files_in(self, folder: Path) -> list[Path]:
        """Bun and Deno go by a file's own name, not by its folder."""
        return [folder / path for path in all_files(folder) if re.search(_NAMED_AS_A_TEST, path)]

    def other_checks(self, folders: Sequence[Path]) -> Iterator[OtherCheck]:
        scripts = package_scripts(folders[0])
        for name in _CHECK_SCRIPTS:
            if scripts.get(name, "").strip():
                command = f"{_manager_of(folders)} run {name}"
                yield OtherCheck(command, joins_suite=name == "typecheck")

    def package_managers(self, folders: Sequence[Path]) -> Iterator[str]:
        if has_file(folders[0], "package.json"):
            yield _manager_of(folders)

    def select_files(self, call: Invocation, tests: Mapping[str, str]) -> list[str]:
        targets = Targets(call, _OPTIONS_WITH_A_PATH)
        files = targets.covered(file for file in tests if re.search(_SCRIPT, file))
        if not files:
            return []
        return [*targets.options, *(f"./{file}" for file in files)]

    def select_tests(self, call: Invocation, names: Mapping[str, Collection[str]]) -> list[str]:
        if not all(re.search(_SCRIPT, file) for file in names):
            return []
        program = call.program.partition(".")[0]
        titles = []
        for tests in names.values():
            for name in tests:
                path = name.split(" > ")
                # Node starts a subtest only if the tests around it are chosen too.
                titles += path if program == "--test" else path[-1:]
        options = Targets(call, _OPTIONS_WITH_A_PATH).options
        if _WHOLE_FILE not in titles and not any(map(_OWN_NAME_FILTER.match, options)):
            pattern = "|".join(map(_escaped, dict.fromkeys(titles)))
            options.append(f"{_NAME_OPTIONS[program]}=({pattern})")
        return [*options, *(f"./{file}" for file in names)]

    def install_hooks(self, hooks: Path, root: Path, env: Mapping[str, str]) -> dict[str, str]:
        preload = hooks / "node_modules/preload.cjs"  # Coverage tools pass over that folder.
        preload.parent.mkdir()
        preload.write_bytes((HOOKS / preload.name).read_bytes())
        option = f"--require {json.dumps(str(preload), ensure_ascii=False)}"
        return {
            "NODE_OPTIONS": f"{env.get('NODE_OPTIONS', '')} {option}".strip(),
            # A task that is replayed from a cache starts no runner, so its tests would seem gone.
            "TURBO_FORCE": "true",
            "NX_SKIP_NX_CACHE": "true",
        }

    def scratch_env(self, root: Path, folder: Path, env: Mapping[str, str]) -> dict[str, str]:
        """A narrowed command starts the runner without npm, which would put it on the path."""
        path = env.get("PATH", os.defpath).split(os.pathsep)
        path += [str(place / "node_modules/.bin") for place in (folder, root)]
        return {"PATH": os.pathsep.join(dict.fromkeys(path))}

    def stopped_early(self, lines: Iterable[str], script: str) -> bool:
        return bool(re.search(r" --bail\b", script))


def _manager_of(folders: Sequence[Path]) -> str:
    for folder in folders:
        declared = str(package_json(folder).get("packageManager")).partition("@")[0]
        if declared in _LOCKS.values():
            return declared
        for lock, manager in _LOCKS.items():
            if has_file(folder, lock):
                return manager
    return "npm"


def _escaped(title: str) -> str:
    """For a regular expression of JavaScript."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", title)
