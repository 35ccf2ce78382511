"""One version of the suite: the tests in its sources, each linked to its results."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from glob import escape

from go_loop.testing.baseline import ReportedTest
from go_loop.testing.languages.functions import Assertion, Function
from go_loop.testing.languages.go import go_functions
from go_loop.testing.languages.javascript import javascript_functions
from go_loop.testing.languages.python import python_functions
from go_loop.testing.languages.rust import rust_functions
from go_loop.testing.languages.tokens import is_literal
from go_loop.testing.runners.roles import role_of

_PLACEHOLDER = re.compile(r"%[a-z#]|\$\{[^{}]*\}|\$[\w.]+")
MOST_ASSERTIONS = 2000


class SuiteVersion:
    def __init__(
        self, sources: Mapping[str, str], files: Iterable[str], outcomes: Iterable[ReportedTest]
    ) -> None:
        self.functions: list[Function] = []
        self.unreadable: set[str] = set()
        for file in sorted(sources.keys() & files):
            try:
                self.functions += _functions_in(file, sources[file])
            except (SyntaxError, ValueError, RecursionError):
                self.unreadable.add(file)
        self._named: dict[tuple[str, str], list[Function]] = defaultdict(list)
        self._templates: dict[str, list[tuple[str, Function]]] = defaultdict(list)
        for function in self.functions:
            self._named[function.file, function.path[-1]].append(function)
            if function.is_test and _PLACEHOLDER.search(function.path[-1]):
                parts = map(escape, _PLACEHOLDER.split(function.path[-1]))
                self._templates[function.file].append(("*" + "*".join(parts), function))
        self.results: dict[Function | None, list[ReportedTest]] = defaultdict(list)
        for outcome in outcomes:
            self.results[self._source_of(outcome)].append(outcome)

    def ran(self, function: Function | None) -> list[ReportedTest]:
        return [outcome for outcome in self.results.get(function, ()) if outcome.ran]

    def _source_of(self, outcome: ReportedTest) -> Function | None:
        if outcome.file.endswith((".py", ".rs")):  # without pytest's parameters
            path = outcome.name.partition("[")[0].split("::")
        elif outcome.file.endswith(".go"):  # without subtests, unless a testify suite's method
            path = outcome.name.split("/")[:2]
            is_method = len(path) == 2 and (outcome.file, path[1]) in self._named
            path = path[1:] if is_method else path[:1]
        else:
            path = outcome.name.split(" > ")
        candidates = self._named.get((outcome.file, path[-1])) or [
            function
            for form, function in self._templates.get(outcome.file, ())
            if fnmatchcase(outcome.name, form)
        ]

        def fit(function: Function) -> tuple[bool, bool, int]:
            same_suite = list(function.path[:-1]) == path[-len(function.path) : -1]
            return function.is_test, same_suite, -len(self.results.get(function, ()))

        return max(candidates, key=fit, default=None)

    @cached_property
    def _helpers(self) -> dict[str, Function]:
        """Helpers by `file::name`, and by name alone for callers in other files."""
        helpers = [function for function in self.functions if not function.is_test]
        shared = {function.path[-1]: function for function in helpers}
        return shared | {f"{function.file}::{function.path[-1]}": function for function in helpers}

    def helpers_of(self, function: Function) -> list[Function]:
        """The helpers and fixtures that it names."""
        names = dict.fromkeys([*function.tokens, *function.fixtures])
        return [helper for name in names if (helper := self._helper(function, name))]

    def _helper(self, caller: Function, name: str) -> Function | None:
        return self._helpers.get(f"{caller.file}::{name}") or self._helpers.get(name)

    def assertions(self, function: Function, callers: tuple[Function, ...] = ()) -> list[Assertion]:
        """What the function asserts, itself or through the helpers that it calls."""
        found: list[Assertion] = []
        for assertion in function.assertions:
            name = assertion.callee
            helper = self._helper(function, name)
            if helper and helper not in (function, *callers) and len(callers) < 3:
                room = MOST_ASSERTIONS - len(found)
                inner = self.assertions(helper, (function, *callers))[:room]
                found += [_as_called(one, assertion) for one in inner]
            elif assertion.strength or not name or name.startswith(("assert", "expect")):
                found.append(assertion)
        return found


def _functions_in(file: str, text: str) -> list[Function]:
    if file.endswith(".py"):
        return python_functions(file, text, is_test_file=role_of(file) == "test")
    if file.endswith(".go"):
        return go_functions(file, text)
    if file.endswith(".rs"):
        return rust_functions(file, text)
    return javascript_functions(file, text)


def _as_called(inner: Assertion, call: Assertion) -> Assertion:
    """A helper's `got == want` is the same for every caller, so the call stands in for it."""
    shown = inner if any(map(is_literal, inner.tokens)) or not call.operands else call
    return shown._replace(strength=inner.strength, certain=inner.certain and call.certain)
