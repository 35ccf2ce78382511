"""Loaded by the project's Python through PYTHONPATH. Reports each pytest or unittest result.

Unlike a pytest option, this does no harm when a script sets its own PYTHONPATH: it is not loaded.
It runs on whatever Python 3 the project uses, so it keeps to old syntax.
"""

import importlib.util
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))


class Report:
    current: "Report | None" = None

    def __init__(self) -> None:
        Report.current = self
        self.path = os.path.join(HERE, os.urandom(8).hex() + ".report.jsonl")
        self.statuses: dict[tuple[str, str], str] = {}
        self.write([["a Python test run that did not finish", "", "failed"]])
        # Processes that the tests start are not part of this suite.
        os.environ["GO_LOOP_INSIDE"] = HERE
        paths = [p for p in os.environ.pop("PYTHONPATH", "").split(os.pathsep) if p != HERE]
        if any(paths):
            os.environ["PYTHONPATH"] = os.pathsep.join(paths)

    def write(self, rows: "list[list[str]]") -> None:
        import json

        with open(self.path, "w", encoding="ascii") as file:
            file.writelines(json.dumps(["Python", *row]) + "\n" for row in rows)

    def note(self, file: str, name: str, status: str) -> None:
        if self.statuses.get((file, name)) != "failed":
            self.statuses[file, name] = status

    def close(self) -> None:
        Report.current = None
        self.write([[file, name, status] for (file, name), status in self.statuses.items()])


class PytestPlugin:
    def pytest_sessionstart(self, session: "Any") -> None:
        # pytest has had `rootpath` since 6.1, and `-p no:legacypath` takes `rootdir` away.
        self.root = str(getattr(session.config, "rootpath", None) or session.config.rootdir)
        self.report = Report()

    def pytest_collectreport(self, report: "Any") -> None:
        if not report.passed:
            file = os.path.join(self.root, report.nodeid.partition("::")[0])
            self.report.note(file, "", report.outcome)

    def pytest_runtest_logreport(self, report: "Any") -> None:
        if report.outcome == "rerun" or (report.passed and report.when != "call"):
            return
        file, _, name = report.nodeid.partition("::")
        status = "expected to fail" if hasattr(report, "wasxfail") else report.outcome
        self.report.note(os.path.join(self.root, file), name or file, status)

    def pytest_sessionfinish(self) -> None:
        self.report.close()


def watch_pytest(module: "Any") -> None:
    original = module.PytestPluginManager.__init__

    def init(manager: "Any", *args: "Any", **options: "Any") -> None:
        original(manager, *args, **options)
        if not Report.current:
            manager.register(PytestPlugin())

    module.PytestPluginManager.__init__ = init


def identify(test: "Any") -> "tuple[str, str]":
    test = getattr(test, "test_case", test)  # a subtest counts as its test
    module = type(test).__module__
    if module.startswith(("unittest.", "doctest")):
        return (test.id(), "") if "Failed" in type(test).__name__ else ("", test.id())
    file = os.path.abspath(getattr(sys.modules.get(module), "__file__", None) or module)
    return file, test.id()[len(module) + 1 :].replace(".", "::")


def watch_unittest(module: "Any") -> None:
    original = module.TextTestRunner.run

    def run(runner: "Any", suite: "Any") -> "Any":
        if Report.current:
            return original(runner, suite)
        report, result = Report(), runner._makeResult()
        start = result.startTest

        def note_start(test: "Any") -> None:
            report.note(*identify(test), status="passed")
            start(test)

        result.startTest, runner._makeResult = note_start, lambda: result
        try:
            original(runner, suite)
        finally:
            del runner._makeResult
        for status, entries in (
            ("skipped", result.skipped),
            ("expected to fail", result.expectedFailures),
            ("failed", result.failures + result.errors),
            ("failed", [(test, "") for test in result.unexpectedSuccesses]),
        ):
            for test, _ in entries:
                report.note(*identify(test), status=status)
        report.close()
        return result

    module.TextTestRunner.run = run


class AfterImport:
    """Waits for a runner to be imported, so that other programs pay nothing."""

    def __init__(self) -> None:
        self.watchers = {"_pytest.config": watch_pytest, "unittest.runner": watch_unittest}

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        watch = self.watchers.pop(name, None)
        spec: Any = importlib.util.find_spec(name) if watch else None
        if watch and spec and getattr(spec.loader, "name", None) == name:
            execute = spec.loader.exec_module

            def execute_and_watch(module: "Any") -> None:
                execute(module)
                watch(module)

            spec.loader.exec_module = execute_and_watch
        return spec


def in_this_tree(entry: str) -> str:
    """An editable install names the tree it was made in, so a worktree would test other code."""
    tree, *others = os.environ.get("GO_LOOP_TREES", "").split("\n")
    inside = os.path.join(os.path.realpath(entry), "") if others else ""
    for other in others:
        if inside.startswith(other + os.sep) and not inside.startswith(tree + os.sep):
            here = tree + inside[len(other) :]
            return here if "-packages" not in here and os.path.isdir(here) else entry
    return entry


if os.environ.get("GO_LOOP_INSIDE") != HERE:
    sys.meta_path.insert(0, AfterImport())
sys.path[:] = [in_this_tree(entry) for entry in sys.path if entry != HERE]
# For a flat layout, setuptools keeps the paths of an editable install in a module.
for _name in [name for name in sys.modules if name.startswith("__editable__")]:
    _paths = getattr(sys.modules[_name], "MAPPING", {})
    _paths.update({package: in_this_tree(path) for package, path in _paths.items()})
# This file hides the environment's own sitecustomize, which must still run.
_ours = sys.modules.pop("sitecustomize")
try:
    importlib.import_module("sitecustomize")
except ImportError:
    sys.modules["sitecustomize"] = _ours
