"""A proof by the story's own tests, which the project's suite runs."""

import os
import re
from functools import partial

from go_loop.checkouts.scratch import Command, TestResults
from go_loop.engine.standings import AT_IMPORT
from go_loop.evidence.proof import result
from go_loop.evidence.proof.result import Proof
from go_loop.evidence.proof.split import Split
from go_loop.evidence.proof.trial import Trial
from go_loop.testing.baseline import ReportedTest
from go_loop.testing.languages.new_code import uses_new_code
from go_loop.testing.runners.log import read_log
from go_loop.testing.runners.narrowing import narrow
from go_loop.testing.runners.registry import failed_to_load


def prove_by_tests(trial: Trial, whole: Command, /) -> Proof:
    narrowed = _narrowed(trial, whole)
    for command in [narrowed, whole] if narrowed else [whole]:
        new = trial.on_new_code(command)
        if new.outcomes:
            ran_its_tests = bool(_own(trial.split, new.having("passed")))
        else:  # A runner that names no tests can still be credited if it ran no others.
            ran_its_tests = command == narrowed and bool(new.check.tests)
        if trial.passes(new) and ran_its_tests:
            return trial.compare(command, new, partial(_judge, trial, new))
    if not trial.passes(new):
        return trial.fails_here(whole)
    return Proof(f"`{whole.text}` does not show that it ran any of the story's tests.")


def _narrowed(trial: Trial, whole: Command) -> Command | None:
    texts = {}
    for path, edit in trial.split.tests.items():
        texts[os.path.relpath(path, whole.folder)] = edit.after
    text = narrow(whole.text, trial.root / whole.folder, texts)
    return whole._replace(text=text) if text else None


def _own(split: Split, tests: list[ReportedTest]) -> list[ReportedTest]:
    """The story's own tests. If it changed only fixtures or snapshots, any test may be one."""
    return [test for test in tests if test.file in split.tests or not split.tests]


def _judge(trial: Trial, new: TestResults, old: TestResults) -> Proof:
    split = trial.split
    files = list(split.tests or split.support)
    if old.check.timed_out:
        return Proof(how="hang", tests=files)
    passing = {test.label for test in _own(split, new.having("passed"))}
    failed = sorted(passing.intersection(test.label for test in old.having("failed")))
    if trial.passes(old) and not failed:
        return Proof(result.PASSES_ANYWAY)
    log = read_log(old.check)
    did_not_load = any(not test.name for test in _own(split, old.having("failed")))
    has_load_failure = failed_to_load(log) or did_not_load
    unloaded = passing - {test.label for test in old.outcomes} if has_load_failure else set()
    each_test = dict.fromkeys(unloaded, AT_IMPORT)
    if not new.outcomes and re.search(r"\b[1-9]\d* fail", log):
        failed = files
    if failed and not fails_only_at_import(log):
        each_test |= dict.fromkeys(passing.intersection(failed), "failure")
        return Proof(how="failure", tests=failed, each_test=each_test)
    still_pass = passing and passing <= {test.label for test in old.having("passed")}
    if still_pass or not has_load_failure:
        return Proof(result.NOT_ITS_TESTS)
    if not tests_use_new_code(split, log):
        return Proof(result.ONLY_IMPORTS)
    each_test |= dict.fromkeys(passing.intersection(failed), AT_IMPORT)
    return Proof(how=AT_IMPORT, tests=failed or files, each_test=each_test)


def fails_only_at_import(log: str) -> bool:
    return failed_to_load(log) and "Assert" not in log


def tests_use_new_code(split: Split, log: str) -> bool:
    return uses_new_code(split.tests | split.support, split.source, split.added, log)
