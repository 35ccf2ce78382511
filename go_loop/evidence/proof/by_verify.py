"""A proof by the story's own `verify` command."""

import re
from functools import partial
from pathlib import Path

from go_loop.checkouts.scratch import Command, TestResults
from go_loop.engine.standings import AT_IMPORT
from go_loop.evidence.proof import result
from go_loop.evidence.proof.by_tests import fails_only_at_import, tests_use_new_code
from go_loop.evidence.proof.result import Proof
from go_loop.evidence.proof.trial import Trial
from go_loop.testing.runners.log import read_log
from go_loop.testing.scripts import only_reads_files, steps_of

_COULD_NOT_START = (126, 127)


def prove_by_verify(trial: Trial, command: Command, /) -> Proof:
    steps = steps_of(command.text, trial.root / command.folder)
    if all(map(only_reads_files, steps)):
        return Proof(f"`{command.text}` only reads files, and runs nothing of the story's.")
    new = trial.on_new_code(command)
    if not new.passed:
        return trial.fails_here(command)
    new_tests = {test.file for test in new.outcomes} & trial.split.added
    kept = new_tests | _scripts_among(trial, [command.text, *steps])
    return trial.compare(command, new, partial(_judge, trial, command.text, new), kept)


def _scripts_among(trial: Trial, steps: list[str]) -> set[str]:
    """The story's new scripts that these steps run.

    The old code keeps them, since failing for a missing script proves nothing.
    """
    running = " ".join(step for step in steps if not only_reads_files(step))
    words = set(re.findall(r"[\w.-]+", running))
    scripts = set()
    for path in {*trial.split.source, *trial.split.added}:
        module = path.removesuffix(".py").replace("/", ".")
        is_run = Path(path).name in words or f"-m {module}" in running
        if is_run and (path in trial.split.added or re.search("test|check|verify", path)):
            scripts.add(path)
    return scripts


def _judge(trial: Trial, command: str, new: TestResults, old: TestResults) -> Proof:
    if old.check.passed:
        return Proof(f"`{command}` passes on the old code too.")
    if old.check.exit_status in _COULD_NOT_START:
        return Proof(f"`{command}` could not be started on the old code.")
    log = read_log(old.check)
    at_import = fails_only_at_import(log)
    if at_import and trial.split.tests and not tests_use_new_code(trial.split, log):
        return Proof(result.ONLY_IMPORTS)
    passing = {test.label for test in new.having("passed")}
    failed = passing.intersection(test.label for test in old.having("failed"))
    if at_import:
        failed |= passing.difference(test.label for test in old.outcomes)
    each_test = dict.fromkeys([command, *failed], AT_IMPORT if at_import else "failure")
    return Proof(how="verify", tests=[command], each_test=each_test)
