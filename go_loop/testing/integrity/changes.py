"""What became of each test between two versions of the suite."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from operator import attrgetter

from go_loop.engine.text import counted, shortened, some
from go_loop.testing.baseline import JUNIT, Baseline, ReportedTest
from go_loop.testing.integrity.assertions import lost_calls, weakenings, without
from go_loop.testing.integrity.changed_files import changed_files
from go_loop.testing.integrity.expectations import changed_assertions, changed_values
from go_loop.testing.integrity.findings import IntegrityFinding
from go_loop.testing.integrity.matching import match_tests, parts_of
from go_loop.testing.integrity.rows import changed_rows, compare_rows
from go_loop.testing.integrity.suite_version import SuiteVersion
from go_loop.testing.languages.functions import EXPECTED_TO_FAIL, Assertion, Function
from go_loop.testing.languages.tokens import words


class Changes:
    """Compares two versions of the suite, and lists its findings in `weakened` and `review`.

    `expected` holds the old results that today's run should have produced again. `all_named`
    says that they name every test of the suite; otherwise tests with no result are guarded too.
    """

    def __init__(
        self,
        before: Baseline,
        now: Baseline,
        expected: list[ReportedTest],
        all_named: bool,
        is_in_use: Callable[[str], bool],
    ) -> None:
        self._is_in_use = is_in_use
        # These files failed to load before and no longer do, so their tests should now run.
        self._repaired = _failed_to_load(expected) - _failed_to_load(now.outcomes)
        files = changed_files(before, now, self._repaired)
        self._old, self._new = (
            SuiteVersion(side.sources, files, (o for o in side.outcomes if o.file in files))
            for side in (before, now)
        )
        self._expected = set(expected)
        self._matches = match_tests(self._old.functions, self._new.functions)
        # JUnit's names have no fixed form, so a test may have run though no result leads to it.
        self._has_names = any(outcome.language != JUNIT for outcome in now.outcomes)
        self._sourceless = set(self._new.ran(None))
        # For each test that runs, the old one that it came from. The surest match comes first.
        origins = {new: old for old, new in reversed(self._matches.items())}
        self._origins = {new: origins.get(new) for new in self._new.functions if self._runs(new)}
        self._added: dict[str, list[Function]] = defaultdict(list)
        for function, origin in self._origins.items():
            if origin is None:
                self._added[function.file].append(function)
        self._moved = self._gained_assertions()
        self.unreadable = self._old.unreadable | self._new.unreadable
        self.weakened: list[IntegrityFinding] = []
        self.review: list[IntegrityFinding] = []
        self._check_functions(all_named)
        self._check_results_without_source()

    def _check_functions(self, all_named: bool) -> None:
        with_tests = {function.file for function in self._old.functions if function.is_test}
        for function in self._old.functions:
            unseen = not all_named and function.is_test and function not in self._old.results
            match = self._matches.get(function)
            if function.file in self.unreadable:
                continue
            if self._old.ran(function) or (unseen and not function.mark):
                self._check_test(function, match)
            elif match and function.file not in with_tests:  # a shared helper
                self._report(function, self._compare_assertions(function, match))

    def _report(self, test: Function, losses: list[str]) -> None:
        self.weakened += [IntegrityFinding(test.label, what) for what in losses]

    def _check_test(self, test: Function, match: Function | None) -> None:
        ran = self._old.ran(test)
        if match:
            if match.file != test.file and self._is_twin(match):
                self.review.append(
                    IntegrityFinding(test.label, f"is gone, but {match.file} has its like")
                )
            losses = [*self._lost_runs(test, match), *self._compare_assertions(test, match)]
        elif test.is_placeholder and self._moved:
            return  # Real assertions took its place.
        elif ran and self._sourceless.issuperset(ran):
            self.review.append(
                IntegrityFinding(test.label, "still runs, but its source was not found")
            )
            return
        else:
            losses = ["is gone"]
        if losses and not self._was_split(test, match):
            self._report(test, losses)

    def _is_twin(self, match: Function) -> bool:
        origin = self._origins.get(match)
        return origin is not None and origin.file == match.file

    def _was_split(self, test: Function, match: Function | None) -> bool:
        kept = [match] if match and self._runs(match) else []
        parts = parts_of(test, [*kept, *self._added[test.file]])
        had = [one for one in self._old.assertions(test) if one.strength]
        has = [one for part in parts for one in self._new.assertions(part) if one.certain]
        demanded = [sum(one.strength for one in side) for side in (had, has)]
        return len(parts) > 1 and demanded[1] >= demanded[0]

    def _runs(self, function: Function) -> bool:
        return bool(self._new.ran(function)) or (
            function.is_test and not function.mark and not self._has_names
        )

    def _lost_runs(self, test: Function, match: Function) -> Iterator[str]:
        """How the test, or some of its cases, no longer runs."""
        runs = {outcome.name: outcome for outcome in self._new.ran(match)}
        due = {outcome.name for outcome in self._old.ran(test) if outcome in self._expected}
        rows = compare_rows(test, match, self._origins, self._new.helpers_of(match))
        if match.mark not in ("", test.mark) and (match.mark == EXPECTED_TO_FAIL or not runs):
            yield f"is now {match.mark}"
        elif due and not runs:
            statuses = [outcome.status for outcome in self._new.results.get(match, ())]
            yield f"is now {statuses[0]}" if statuses else "is no longer run"
        elif not runs and (test.is_test > match.is_test or test.file in self._repaired):
            yield "is no longer collected"
        elif len(due) - len(self._new.ran(match)) > rows.excused(len(due)):
            missing = sorted(
                {shortened(name.rpartition(" > ")[2], 80) for name in due - runs.keys()}
            )
            yield f"no longer runs {some(missing, 5)}"
        elif rows.lost and len(due) < rows.before:  # Otherwise the results speak for each row.
            yield f"lost {counted(rows.lost, 'row')} of its table of cases"
        elif rows.moved_to:
            self.review.append(
                IntegrityFinding(match.label, f"gave some of its cases to {rows.moved_to}")
            )

    def _gained_assertions(self) -> Counter[tuple[str, ...]]:
        """Assertions that are new to a test that runs. They may have moved from another test."""
        gained: list[Assertion] = []
        for test, origin in self._origins.items():
            had = self._old.assertions(origin) if origin else []
            gained += without(self._new.assertions(test), had)
        return _effective(gained)

    def _compare_assertions(self, old: Function, new: Function) -> list[str]:
        """Returns the losses. What has only changed is noted for review."""
        had = self._old.assertions(old)
        has = self._new.assertions(new)
        gained = without(has, had)
        own = _effective(gained)
        lost = [
            one
            for one in without(had, has)
            if one.strength and self._moved[words(one.tokens)] <= own[words(one.tokens)]
        ]
        helpers = self._new.helpers_of(new)
        # A call whose helper has changed still stands, so it is the last to be named as lost.
        standing = {words(one.tokens) for one in has}
        gone_last = sorted(lost, key=lambda one: words(one.tokens) not in standing)
        losses = list(weakenings(old, new, gone_last, gained))
        if old.is_test and not any(one.strength for one in (*had, *has)):
            losses += lost_calls(old, new, [*helpers, *self._added[new.file]])
        rows = list(changed_rows(old, new, self._is_in_use))
        self.review += [IntegrityFinding(new.label, row.in_words()) for row in rows]
        if not losses:
            near = {token for part in (new, *helpers) for token in (*part.tokens, *part.setup)}
            found = [*dict.fromkeys(changed_assertions(old, lost, gained, near, self._is_in_use))]
            if not found and old.is_test:
                found = list(changed_values(old, new, rows))
            if found:
                others = f" (and {counted(len(found) - 1, 'other')})" if found[1:] else ""
                self.review.append(IntegrityFinding(new.label, found[0] + others))
        return losses

    def _check_results_without_source(self) -> None:
        """Tests that are generated, inherited or in another language may be renamed, not lost."""
        due = [outcome for outcome in self._old.ran(None) if outcome in self._expected]
        taken = {match for function, match in self._matches.items() if self._old.ran(function)}
        spare = [
            outcome
            for function in self._new.results
            if function not in taken
            for outcome in self._new.ran(function)
        ]
        for key in map(attrgetter, ("label", "name")):
            due, spare = without(due, spare, key), without(spare, due, key)
        # A test that is still there, but skipped, was not renamed.
        statuses = {one.label: one.status for one in self._new.results.get(None, ()) if not one.ran}
        self.weakened += [
            IntegrityFinding(one.label, f"is now {statuses[one.label]}")
            for one in due
            if one.label in statuses
        ]
        due = [outcome for outcome in due if outcome.label not in statuses]
        lost = without(due, spare, attrgetter("file"))
        self.weakened += [IntegrityFinding(outcome.label, "is no longer run") for outcome in lost]
        self.review += [
            IntegrityFinding(outcome.label, "was renamed, or replaced by a new test")
            for outcome in without(due, lost, attrgetter("label"))
            if outcome.language == JUNIT
        ]


def _effective(assertions: list[Assertion]) -> Counter[tuple[str, ...]]:
    """Counts the assertions that always run and can fail, by their words."""
    return Counter(words(one.tokens) for one in assertions if one.certain and one.strength)


def _failed_to_load(outcomes: list[ReportedTest]) -> set[str]:
    return {outcome.file for outcome in outcomes if not outcome.name and outcome.status == "failed"}
