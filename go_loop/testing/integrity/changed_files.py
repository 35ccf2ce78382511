"""Which test files have to be parsed to compare two versions of the suite."""

import os
import re
from collections import Counter, defaultdict

from go_loop.testing.baseline import Baseline

_GO_HELPER = re.compile(r"\nfunc (?!Test)(\w+)")


def changed_files(before: Baseline, now: Baseline, repaired: set[str]) -> set[str]:
    """Those whose text or results differ, the `repaired` ones, and the helpers of them all."""
    ran_before = _tests_that_ran(before)
    ran_now = _tests_that_ran(now)
    files = {file for file, _ in before.sources.items() ^ now.sources.items()}
    files |= {file for (file, _), _ in ran_before.items() ^ ran_now.items()}
    files -= _only_moved(before, now)
    removed = {before.sources.get(file) for file in files - now.sources.keys()}
    # An unchanged copy of a removed file holds the twins of its tests.
    files |= {
        file for file, text in now.sources.items() & before.sources.items() if text in removed
    }
    with_results = {test.file for test in now.outcomes}
    return files | repaired | _helper_files(now.sources, files, with_results)


def _tests_that_ran(side: Baseline) -> Counter[tuple[str, str]]:
    return Counter((test.file, test.name) for test in side.outcomes if test.ran)


def _only_moved(before: Baseline, now: Baseline) -> set[str]:
    """The old and new paths of files that moved with the same text and the same results."""
    left = _files_only_in(before, now)
    came = _files_only_in(now, before)
    moved: set[str] = set()
    for content in left.keys() & came.keys():
        for paths in zip(left[content], came[content], strict=False):
            moved.update(paths)
    return moved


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


def _helper_files(sources: dict[str, str], files: set[str], with_results: set[str]) -> set[str]:
    """The files whose functions these files seem to use."""
    named = {word for file in files for word in re.findall(r"[\w-]+", sources.get(file, ""))}
    modules = (
        (file, re.sub(r"(/(__init__|index|mod))?\.\w+$", "", file).rpartition("/")[2])
        for file in sources.keys() - with_results
    )
    imported = {file for file, module in modules if module in named}
    # The files of a Go package share their functions without an import.
    packages = {os.path.dirname(file) for file in files if file.endswith(".go")}
    return imported | {
        file
        for file, text in sources.items()
        if file.endswith(".go")
        and os.path.dirname(file) in packages
        and not named.isdisjoint(_GO_HELPER.findall(text))
    }
