"""What became of each test between two versions of the suite."""

import re
from collections import Counter, defaultdict
from operator import attrgetter

from go_loop.testing.assertions import change, lost_call, weakening, without
from go_loop.testing.baseline import Baseline, Outcome
from go_loop.testing.languages.functions import EXPECTED_TO_FAIL, Assertion, Function
from go_loop.testing.languages.tokens import words
from go_loop.testing.matching import match_tests, parts_of
from go_loop.testing.suite_version import SuiteVersion


class Changes:
    """Compares two versions of the suite, and lists its findings in `weakened` and `review`.

    `expected` holds the old results that today's run should have produced again. `all_named`
    says that they name every test of the suite; otherwise tests with no result are guarded too.
    """

    def __init__(
        self, before: Baseline, now: Baseline, expected: list[Outcome], all_named: bool
    ) -> None:
        old, new = ([o for run in side.runs for o in run.outcomes] for side in (before, now))
        ran_before, ran_now = (
            Counter((o.file, o.name) for o in side if o.ran) for side in (old, new)
        )
        # Only files whose text or results differ are parsed.
        files = {file for file, _ in before.sources.items() ^ now.sources.items()}
        files |= {file for (file, _), _ in ran_before.items() ^ ran_now.items()}
        files -= _only_moved(before, now)
        # These files failed to load before and no longer do, so their tests should now run.
        self._repaired = _failed_to_load(expected) - _failed_to_load(new)
        files |= self._repaired | _helper_files(now.sources, files, {o.file for o in new})
        self._old = SuiteVersion(before.sources, files, (o for o in old if o.file in files))
        self._new = SuiteVersion(now.sources, files, (o for o in new if o.file in files))
        self._expected = set(expected)
        self._matches = match_tests(self._old.functions, self._new.functions)
        self._has_names, self._sourceless = bool(new), set(self._new.ran(None))
        self._added: dict[str, list[Function]] = defaultdict(list)
        for function in without(self._new.functions, self._matches.values(), id):
            self._added[function.file] += [function] if self._runs(function) else []
        self._moved = self._gained_assertions()
        self.unreadable = self._old.unreadable | self._new.unreadable
        self.weakened: list[str] = []
        self.review: list[str] = []
        with_tests = {function.file for function in self._old.functions if function.is_test}
        for function in self._old.functions:
            unseen = not all_named and function.is_test and function not in self._old.results
            if function.file in self.unreadable:
                continue
            if self._old.ran(function) or (unseen and not function.mark):
                self._check_test(function)
            elif function.file not in with_tests and function in self._matches:  # a shared helper
                self._compare_assertions(function, self._matches[function])
        self._check_results_without_source()

    def _check_test(self, function: Function) -> None:
        match = self._matches.get(function)
        if match is None and function.is_placeholder and self._moved:
            return  # Real assertions took its place.
        loss = self._no_longer_runs(function, match) if match else f"{function.label} is gone."
        if match and not loss:
            self._compare_assertions(function, match)
        elif (
            match is None
            and self._old.ran(function)
            and self._sourceless >= {*self._old.ran(function)}
        ):
            self.review.append(
                f"{function.label} still runs, but its source could not be followed."
            )
        elif not self._was_split(function, match):
            self.weakened.append(loss)

    def _was_split(self, function: Function, match: Function | None) -> bool:
        kept = [match] if match and self._runs(match) else []
        parts = parts_of(function, [*kept, *self._added[function.file]])
        had = [one for one in self._old.assertions(function) if one.strength]
        has = [one for part in parts for one in self._new.assertions(part) if one.certain]
        demanded = [sum(one.strength for one in side) for side in (had, has)]
        return len(parts) > 1 and demanded[1] >= demanded[0]

    def _runs(self, function: Function) -> bool:
        return bool(self._new.ran(function)) or (
            function.is_test and not function.mark and not self._has_names
        )

    def _no_longer_runs(self, function: Function, match: Function) -> str:
        ran, runs = self._old.ran(function), self._new.ran(match)
        if (
            match.mark != function.mark
            and match.mark
            and (match.mark == EXPECTED_TO_FAIL or not runs)
        ):
            return f"{function.label} is now {match.mark}."
        due = [outcome for outcome in ran if outcome in self._expected]
        if len(runs) < len({outcome.name for outcome in due}):
            names = {outcome.name for outcome in runs}
            missing = next(outcome for outcome in due if outcome.name not in names)
            statuses = [o.status for o in self._new.results.get(match, ()) if not o.ran]
            return f"{missing.label} is {f'now {statuses[0]}' if statuses else 'no longer run'}."
        if not runs and (function.is_test > match.is_test or function.file in self._repaired):
            return f"{function.label} is no longer collected."
        return ""

    def _gained_assertions(self) -> Counter[tuple[str, ...]]:
        """Assertions that are new to a test that runs. They may have moved from another test."""
        origins = {new: old for old, new in self._matches.items()}
        gained: list[Assertion] = []
        for function in self._new.functions:
            if self._runs(function):
                had = self._old.assertions(origins[function]) if function in origins else []
                gained += without(self._new.assertions(function), had)
        return _effective(gained)

    def _compare_assertions(self, function: Function, match: Function) -> None:
        had, has = self._old.assertions(function), self._new.assertions(match)
        gained = without(has, had)
        own = _effective(gained)
        lost = [
            one
            for one in without(had, has)
            if one.strength and self._moved[words(one.tokens)] <= own[words(one.tokens)]
        ]
        how = weakening(function, match, lost, gained)
        if not how and function.is_test and not any(one.strength for one in (*had, *has)):
            how = lost_call(function, match, self._related(match))
        if how:
            self.weakened.append(f"{function.label} {how}")
        elif how := change(function, match, lost, gained):
            renamed = f" (was {function.path[-1]})" if function.path[-1] != match.path[-1] else ""
            self.review.append(f"{match.label}{renamed} {how}")

    def _related(self, function: Function) -> list[Function]:
        """The helpers and fixtures that a test names, and the new tests in its file."""
        names = {*function.tokens, *function.fixtures} & self._new.helpers.keys()
        return [*(self._new.helpers[name] for name in names), *self._added[function.file]]

    def _check_results_without_source(self) -> None:
        """Generated, inherited and documentation tests may be renamed or moved, but not lost."""
        due = [outcome for outcome in self._old.ran(None) if outcome in self._expected]
        taken = {match for function, match in self._matches.items() if self._old.ran(function)}
        spare = [
            o
            for function in self._new.results
            if function not in taken
            for o in self._new.ran(function)
        ]
        for key in map(attrgetter, ("label", "name", "file")):
            due, spare = without(due, spare, key), without(spare, due, key)
        self.weakened += [f"{outcome.label} is no longer run." for outcome in due]


def _effective(assertions: list[Assertion]) -> Counter[tuple[str, ...]]:
    """Counts the assertions that always run and can fail, by their words."""
    return Counter(words(one.tokens) for one in assertions if one.certain and one.strength)


def _only_moved(before: Baseline, now: Baseline) -> set[str]:
    """The old and new paths of files that moved with the same text and the same results."""
    left, came = _files_only_in(before, now), _files_only_in(now, before)
    return {
        file
        for content in left.keys() & came.keys()
        for pair in zip(left[content], came[content], strict=False)
        for file in pair
    }


def _files_only_in(side: Baseline, other: Baseline) -> dict[object, list[str]]:
    """The files with results that only this side has, by their text and results."""
    results = defaultdict(list)
    for run in side.runs:
        for test in run.outcomes:
            if test.file in side.sources and test.file not in other.sources:
                results[test.file].append((test.name, test.status))
    files: dict[object, list[str]] = defaultdict(list)
    for file, tests in results.items():
        if all(name for name, _ in tests):  # A result with no name is a failure to load.
            files[side.sources[file], tuple(sorted(tests))].append(file)
    return files


def _failed_to_load(outcomes: list[Outcome]) -> set[str]:
    return {outcome.file for outcome in outcomes if not outcome.name and outcome.status == "failed"}


def _helper_files(sources: dict[str, str], files: set[str], with_results: set[str]) -> set[str]:
    """Files without tests of their own that these files seem to import."""
    named = {word for file in files for word in re.findall(r"[\w-]+", sources.get(file, ""))}
    modules = (
        (file, re.sub(r"(/(__init__|index|mod))?\.\w+$", "", file).rpartition("/")[2])
        for file in sources.keys() - with_results
    )
    return {file for file, module in modules if module in named}
