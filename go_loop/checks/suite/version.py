"""One version of the suite: its sources, read only where needed, tied to its results."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from go_loop.checks.suite.baseline import Outcome
from go_loop.checks.suite.syntax.cases import Assertion, Case
from go_loop.checks.suite.syntax.go import go_cases
from go_loop.checks.suite.syntax.javascript import javascript_cases
from go_loop.checks.suite.syntax.python import python_cases
from go_loop.checks.suite.syntax.rust import rust_cases
from go_loop.checks.suite.syntax.tokens import is_literal

_READERS = {"py": python_cases, "go": go_cases, "rs": rust_cases}
_PLACEHOLDER = re.compile(r"%[a-z#]|\$\{.*?\}|\$[\w.]+")
MOST_ASSERTIONS = 2000


class Version:
    def __init__(
        self, sources: Mapping[str, str], files: Iterable[str], outcomes: Iterable[Outcome]
    ) -> None:
        self.cases: list[Case] = []
        self.unreadable: set[str] = set()
        for file in sorted(sources.keys() & files):
            try:
                read = _READERS.get(file.rpartition(".")[2], javascript_cases)
                self.cases += read(file, sources[file])
            except (SyntaxError, ValueError, RecursionError):
                self.unreadable.add(file)
        self._named: dict[tuple[str, str], list[Case]] = defaultdict(list)
        self._templates: dict[str, list[tuple[str, Case]]] = defaultdict(list)
        for case in self.cases:
            self._named[case.file, case.path[-1]].append(case)
            if case.is_test and _PLACEHOLDER.search(case.path[-1]):
                parts = map(re.escape, _PLACEHOLDER.split(case.path[-1]))
                self._templates[case.file].append((".*".join(parts), case))
        self.results: dict[Case | None, list[Outcome]] = defaultdict(list)
        for outcome in outcomes:
            self.results[self._source_of(outcome)].append(outcome)

    def ran(self, case: Case | None) -> list[Outcome]:
        return [outcome for outcome in self.results.get(case, ()) if outcome.ran]

    def _source_of(self, outcome: Outcome) -> Case | None:
        if outcome.language == "JavaScript":
            path = outcome.name.split(" > ")
        else:  # without pytest's parameters and Go's subtests
            path = re.split(r"[\[/]", outcome.name)[0].split("::")
        candidates = self._named.get((outcome.file, path[-1]))
        if not candidates and outcome.language == "JavaScript":
            templates = self._templates.get(outcome.file, ())
            candidates = [
                case for form, case in templates if re.fullmatch(f"(?s).*{form}", outcome.name)
            ]

        def fit(case: Case) -> tuple[bool, bool, int]:
            same_suite = list(case.path[:-1]) == path[-len(case.path) : -1]
            return case.is_test, same_suite, -len(self.results.get(case, ()))

        return max(candidates or (), key=fit, default=None)

    @cached_property
    def helpers(self) -> dict[str, Case]:
        """Helpers by `file::name`, and by name alone for callers in other files."""
        helpers = [case for case in self.cases if not case.is_test]
        shared = {case.path[-1]: case for case in helpers}
        return shared | {f"{case.file}::{case.path[-1]}": case for case in helpers}

    def assertions(self, case: Case, callers: tuple[Case, ...] = ()) -> list[Assertion]:
        """What the case asserts, itself or through the helpers that it calls."""
        found: list[Assertion] = []
        for assertion in case.assertions:
            name = assertion.callee
            helper = self.helpers.get(f"{case.file}::{name}") or self.helpers.get(name)
            if helper and helper not in (case, *callers) and len(callers) < 3:
                inner = self.assertions(helper, (case, *callers))[: MOST_ASSERTIONS - len(found)]
                found += [_as_called(one, assertion) for one in inner]
            elif assertion.strength or not name or name.startswith(("assert", "expect")):
                found.append(assertion)
        return found


def _as_called(inner: Assertion, call: Assertion) -> Assertion:
    """A helper's `got == want` says nothing by itself, so it goes by the call's name."""
    shown = inner if any(map(is_literal, inner.tokens)) or not call.operands else call
    return shown._replace(strength=inner.strength, certain=inner.certain and call.certain)
