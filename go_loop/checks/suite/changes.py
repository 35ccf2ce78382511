"""What became of each test between two versions of the suite."""

import re
from collections import Counter, defaultdict
from operator import attrgetter

from go_loop.checks.suite.assertions import change, idling, weakening, without
from go_loop.checks.suite.baseline import Baseline, Outcome
from go_loop.checks.suite.successors import parts_of, successors
from go_loop.checks.suite.syntax.cases import EXPECTED_TO_FAIL, Assertion, Case
from go_loop.checks.suite.syntax.tokens import words
from go_loop.checks.suite.version import Version


class Changes:
    """Fills `weakened` and `review`.

    `expected` holds the old results that today's run should have produced again. Without
    `all_named`, tests that the old results do not mention are guarded too.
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
        # Files that did not load, and now raise no error: their tests should have started to run.
        self._mended = _broken(expected) - _broken(new)
        files |= self._mended | _helper_files(now.sources, files, {o.file for o in new})
        self._old = Version(before.sources, files, (o for o in old if o.file in files))
        self._new = Version(now.sources, files, (o for o in new if o.file in files))
        self._expected = set(expected)
        self._heirs = successors(self._old.cases, self._new.cases)
        self._has_names, self._sourceless = bool(new), set(self._new.ran(None))
        self._added: dict[str, list[Case]] = defaultdict(list)
        for case in without(self._new.cases, self._heirs.values(), id):
            self._added[case.file] += [case] * self._runs(case)
        self._moved = self._gained_assertions()
        self.unreadable = self._old.unreadable | self._new.unreadable
        self.weakened: list[str] = []
        self.review: list[str] = []
        with_tests = {case.file for case in self._old.cases if case.is_test}
        for case in self._old.cases:
            unseen = not all_named and case.is_test and case not in self._old.results
            if case.file in self.unreadable:
                continue
            if self._old.ran(case) or (unseen and not case.mark):
                self._follow(case)
            elif case.file not in with_tests and case in self._heirs:  # a shared helper
                self._weigh(case, self._heirs[case])
        self._count_sourceless()

    def _follow(self, case: Case) -> None:
        heir = self._heirs.get(case)
        if heir is None and case.is_placeholder and self._moved:
            return  # Real assertions took its place.
        loss = self._no_longer_runs(case, heir) if heir else f"{case.label} is gone."
        if heir and not loss:
            self._weigh(case, heir)
        elif heir is None and self._old.ran(case) and self._sourceless >= {*self._old.ran(case)}:
            self.review.append(f"{case.label} still runs, but its source could not be followed.")
        elif not self._was_split(case, heir):
            self.weakened.append(loss)

    def _was_split(self, case: Case, heir: Case | None) -> bool:
        kept = [heir] if heir and self._runs(heir) else []
        parts = parts_of(case, [*kept, *self._added[case.file]])
        had = [one for one in self._old.assertions(case) if one.strength]
        has = [one for part in parts for one in self._new.assertions(part) if one.certain]
        demanded = [sum(one.strength for one in side) for side in (had, has)]
        return len(parts) > 1 and demanded[1] >= demanded[0]

    def _runs(self, case: Case) -> bool:
        return bool(self._new.ran(case)) or (case.is_test and not case.mark and not self._has_names)

    def _no_longer_runs(self, case: Case, heir: Case) -> str:
        ran, runs = self._old.ran(case), self._new.ran(heir)
        if heir.mark != case.mark and heir.mark and (heir.mark == EXPECTED_TO_FAIL or not runs):
            return f"{case.label} is now {heir.mark}."
        due = [outcome for outcome in ran if outcome in self._expected]
        if len(runs) < len({outcome.name for outcome in due}):
            names = {outcome.name for outcome in runs}
            missing = next(outcome for outcome in due if outcome.name not in names)
            statuses = [o.status for o in self._new.results.get(heir, ()) if not o.ran]
            return f"{missing.label} is {f'now {statuses[0]}' if statuses else 'no longer run'}."
        if not runs and (case.is_test > heir.is_test or case.file in self._mended):
            return f"{case.label} is no longer collected."
        return ""

    def _gained_assertions(self) -> Counter[tuple[str, ...]]:
        """Assertions that are new to a test that runs. One that was lost may be among them."""
        origins = {new: old for old, new in self._heirs.items()}
        gained: list[Assertion] = []
        for case in self._new.cases:
            if self._runs(case):
                had = self._old.assertions(origins[case]) if case in origins else []
                gained += without(self._new.assertions(case), had)
        return _sound(gained)

    def _weigh(self, case: Case, heir: Case) -> None:
        had, has = self._old.assertions(case), self._new.assertions(heir)
        gained = without(has, had)
        own = _sound(gained)
        lost = [
            one
            for one in without(had, has)
            if one.strength and self._moved[words(one.tokens)] <= own[words(one.tokens)]
        ]
        how = weakening(case, heir, lost, gained)
        if not how and case.is_test and not any(one.strength for one in (*had, *has)):
            how = idling(case, heir, self._beside(heir))
        if how:
            self.weakened.append(f"{case.label} {how}")
        elif how := change(case, heir, lost, gained):
            renamed = f" (was {case.path[-1]})" * (case.path[-1] != heir.path[-1])
            self.review.append(f"{heir.label}{renamed} {how}")

    def _beside(self, case: Case) -> list[Case]:
        """The helpers and fixtures that it names, and the new tests in its file."""
        names = {*case.tokens, *case.fixtures} & self._new.helpers.keys()
        return [*(self._new.helpers[name] for name in names), *self._added[case.file]]

    def _count_sourceless(self) -> None:
        """Generated, inherited and documentation tests may be renamed or moved, but not lost."""
        due = [outcome for outcome in self._old.ran(None) if outcome in self._expected]
        taken = {heir for case, heir in self._heirs.items() if self._old.ran(case)}
        spare = [o for case in self._new.results if case not in taken for o in self._new.ran(case)]
        for key in map(attrgetter, ("label", "name", "file")):
            due, spare = without(due, spare, key), without(spare, due, key)
        self.weakened += [f"{outcome.label} is no longer run." for outcome in due]


def _sound(assertions: list[Assertion]) -> Counter[tuple[str, ...]]:
    """The wording of those that always run and can fail."""
    return Counter(words(one.tokens) for one in assertions if one.certain and one.strength)


def _only_moved(before: Baseline, now: Baseline) -> set[str]:
    """The old and new paths of files that moved with the same text and the same results."""
    left, came = _unshared(before, now), _unshared(now, before)
    return {
        file
        for content in left.keys() & came.keys()
        for pair in zip(left[content], came[content], strict=False)
        for file in pair
    }


def _unshared(side: Baseline, other: Baseline) -> dict[object, list[str]]:
    """The files with results that only this side has, by their text and results."""
    results = defaultdict(list)
    for run in side.runs:
        for test in run.outcomes:
            if test.file in side.sources and test.file not in other.sources:
                results[test.file].append((test.name, test.status))
    files: dict[object, list[str]] = defaultdict(list)
    for file, tests in results.items():
        if all(name for name, _ in tests):  # it loaded
            files[side.sources[file], tuple(sorted(tests))].append(file)
    return files


def _broken(outcomes: list[Outcome]) -> set[str]:
    return {outcome.file for outcome in outcomes if not outcome.name and outcome.status == "failed"}


def _helper_files(sources: dict[str, str], files: set[str], with_results: set[str]) -> set[str]:
    """Files without tests of their own that these files seem to import."""
    named = {word for file in files for word in re.findall(r"[\w-]+", sources.get(file, ""))}
    modules = (
        (file, re.sub(r"(/(__init__|index|mod))?\.\w+$", "", file).rpartition("/")[2])
        for file in sources.keys() - with_results
    )
    return {file for file, module in modules if module in named}
