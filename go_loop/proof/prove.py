"""The proof: a story's tests, or its own `verify`, pass now and fail on the old code."""

import os
import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from go_loop.checkouts.sandbox.choice import WAY_OUT, NoSandbox
from go_loop.checkouts.scratch import Checkout, Command, TestResults, scratch_copy
from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.proof import Proof
from go_loop.engine.settings import Settings
from go_loop.engine.text import first_lines, shortened
from go_loop.git import repository as git
from go_loop.proof.imports import exercises_new_code
from go_loop.proof.narrow import narrow
from go_loop.proof.split import Split, split_changes
from go_loop.system.shell import Shell
from go_loop.system.stopping import Stop
from go_loop.testing.baseline import ReportedTest
from go_loop.testing.runners.log import read_log
from go_loop.testing.scripts import may_run_tests, steps_of

# The old code hangs if it takes this many times as long as the new, and this much longer again.
HANG_FACTOR, HANG_SECONDS = 3, 10.0
OUT_OF_TIME = "The time for the proof ran out."
UNSTEADY = "A second run gave another result, so the failure on the old code may be chance."
ONLY_IMPORTS = "The story's tests fail on the old code only at an import, and test nothing new."
_IMPORT_ERROR = re.compile(
    r"ImportError|ModuleNotFoundError|Cannot find (?:module|package)|does not provide an export"
    r"|Named export '|Failed to (?:load url|resolve)|\[(?:build|setup) failed\]|error\[E0"
    r"|error TS2"
)
_READS_A_FILE = re.compile(r"(?:! )?(?:test|\[|[ef]?grep|rg|cat|ls|diff|cmp|jq) ")


class Work(NamedTuple):
    tree: Path
    base: str  # empty if the repository had no commit
    head: str
    bookkeeping: set[str]  # files that are not work
    suite: list[str]
    suite_folder: Path  # relative to the tree, as is the next
    verify: list[str]  # the story's own commands
    verify_folder: Path


def prove(
    work: Work, logs: Path, settings: Settings, stop: Stop, env: Mapping[str, str] | None = None
) -> Proof:
    """Raises only `Interrupted`. Any doubt gives a `Proof` that says why nothing is proven."""
    began, shell = time.monotonic(), Shell(logs, settings.verify_timeout, stop, env=env)
    try:
        proof = _prove(work, settings, shell)
    except Interrupted:
        raise
    except NoSandbox:
        proof = Proof(reason="The old code was not run, since no sandbox holds on this machine.")
    except Exception as error:  # The proof is only a mark, so no fault in it may stop a run.
        reason = f"The proof could not be run: {shortened(' '.join(str(error).split()), 300)}"
        proof = Proof(reason=reason if shell.seconds_left() > 0 else OUT_OF_TIME)
    proof.tests, proof.seconds = first_lines(proof.tests), round(time.monotonic() - began, 2)
    return proof


def _prove(work: Work, settings: Settings, shell: Shell) -> Proof:
    base = work.base or git.read(work.tree, "hash-object", "-t", "tree", os.devnull)
    work = work._replace(tree=work.tree.resolve(), base=base)
    split = split_changes(work.tree, work.base, work.head, work.bookkeeping)
    folder = work.tree / work.suite_folder
    suite = [command for command in work.suite if may_run_tests(command, steps_of(command, folder))]
    if not split.source:
        return Proof(reason="The story changed nothing but tests, comments or project settings.")
    if not work.verify and not (split.tests or split.support):
        return Proof(reason="The story added or changed no test.")
    if not work.verify and not suite:
        return Proof(reason="There is no command that runs the story's tests.")
    commands = [Command(text, work.suite_folder) for text in suite]
    commands += [Command(text, work.verify_folder) for text in work.verify]
    with scratch_copy(work.tree, work.head, commands, settings, shell) as scratch:
        doubts = []
        for proof in Trial(work, split, scratch, shell).attempts(suite):
            if proof.proven:
                return proof
            doubts.append(proof.reason)
    return Proof(reason=" ".join(list(dict.fromkeys(doubts))[:3]))


class Trial:
    """Runs commands in the scratch tree, on the story's code and on the old code."""

    def __init__(self, work: Work, split: Split, scratch: Checkout, shell: Shell) -> None:
        self.work, self.split, self.scratch, self.shell = work, split, scratch, shell

    def attempts(self, suite: list[str]) -> Iterator[Proof]:
        if self.split.tests or self.split.support:
            yield from map(self._by_tests, suite)
        yield from map(self._by_verify, self.work.verify)

    def _by_tests(self, whole: str) -> Proof:
        folder = self.work.suite_folder
        files = {os.path.relpath(path, folder): e.after for path, e in self.split.tests.items()}
        narrowed = narrow(whole, self.scratch.root / folder, files)
        for command in filter(None, (narrowed, whole)):
            new = self._on_new_code(command, folder)
            # A runner that names no tests can still be credited if it ran no others.
            ran = (
                self._own(new.having("passed"))
                if new.outcomes
                else command == narrowed and new.check.tests
            )
            if new.passed and ran:
                return self._compare(command, folder, new, partial(self._judge_tests, new))
        if not new.passed:
            return self._fails_in_scratch(whole)
        return Proof(reason=f"`{whole}` does not show that it ran any of the story's tests.")

    def _own(self, tests: list[ReportedTest]) -> list[ReportedTest]:
        """The story's own tests. If it changed only fixtures or snapshots, any test may be one."""
        return [test for test in tests if test.file in self.split.tests or not self.split.tests]

    def _judge_tests(self, new: TestResults, old: TestResults) -> Proof:
        files, log = list(self.split.tests or self.split.support), read_log(old.check)
        if old.passed:
            return Proof(reason="The story's tests pass on the old code too.")
        if old.check.timed_out:
            return Proof(True, how="hang", tests=files)
        passing = {test.label for test in self._own(new.having("passed"))}
        failed = sorted(test.label for test in old.having("failed") if test.label in passing)
        if not new.outcomes and re.search(r"\b[1-9]\d* fail", log):
            failed = files
        cannot_import = _IMPORT_ERROR.search(log)
        if failed and not (cannot_import and "Assert" not in log):
            return Proof(True, how="failure", tests=failed)
        did_not_load = any(not test.name for test in self._own(old.having("failed")))
        still_pass = passing and passing <= {test.label for test in old.having("passed")}
        if still_pass or not (cannot_import or did_not_load):
            return Proof(reason="What fails on the old code is not one of the story's tests.")
        if not exercises_new_code(self.split, log):
            return Proof(reason=ONLY_IMPORTS)
        return Proof(True, how="import error", tests=failed or files)

    def _by_verify(self, command: str) -> Proof:
        folder = self.work.verify_folder
        new = self._on_new_code(command, folder)
        if not new.passed:
            return self._fails_in_scratch(command)
        judge = partial(self._judge_verify, command)
        new_tests = {test.file for test in new.outcomes} & self.split.added
        return self._compare(command, folder, new, judge, new_tests | self._scripts_of(command))

    def _scripts_of(self, command: str) -> set[str]:
        """The story's new scripts that the command runs.

        The old code keeps them, since failing for a missing script proves nothing.
        """
        steps = [command, *steps_of(command, self.scratch.root / self.work.verify_folder)]
        running = " ".join(step for step in steps if not _READS_A_FILE.match(step))
        words = set(re.findall(r"[\w.-]+", running))
        return {
            path
            for path in {*self.split.source, *self.split.added}
            if (Path(path).name in words or f"-m {path[:-3].replace('/', '.')}" in running)
            and (path in self.split.added or re.search("test|check|verify", path))
        }

    def _judge_verify(self, command: str, old: TestResults) -> Proof:
        if old.check.passed:
            return Proof(reason=f"`{command}` passes on the old code too.")
        if old.check.exit_status in (126, 127):
            return Proof(reason=f"`{command}` could not be started on the old code.")
        log = read_log(old.check)
        only_imports = _IMPORT_ERROR.search(log) and "Assert" not in log
        if self.split.tests and only_imports and not exercises_new_code(self.split, log):
            return Proof(reason=ONLY_IMPORTS)
        return Proof(True, how="verify", tests=[command])

    def _compare(
        self,
        command: str,
        folder: Path,
        new: TestResults,
        judge: Callable[[TestResults], Proof],
        also_kept: Collection[str] = (),
    ) -> Proof:
        """The order is new, old, old, new, so a test that fails on every other run cannot pass."""
        self.scratch.undo(self.work.base, {*self.split.kept, *also_kept}, self.split.spliced)
        patience = HANG_FACTOR * new.check.seconds + HANG_SECONDS
        proof = judge(self._run(command, folder, patience))
        if not proof.proven:
            return proof
        again = judge(self._run(command, folder, patience))
        proof.tests = [test for test in proof.tests if test in again.tests]
        if again.how == proof.how and proof.tests and self._on_new_code(command, folder).passed:
            return proof
        return Proof(reason=UNSTEADY)

    def _on_new_code(self, command: str, folder: Path) -> TestResults:
        self.scratch.check_out(self.work.head)
        return self._run(command, folder, self.shell.seconds_left())

    def _run(self, command: str, folder: Path, seconds: float) -> TestResults:
        results = self.scratch.run_tests(Command(command, folder), seconds)
        if self.shell.seconds_left() <= 0:  # Our own deadline must not read as a hang.
            raise Refusal(OUT_OF_TIME)
        return results

    def _fails_in_scratch(self, command: str) -> Proof:
        reason = f"`{command}` does not pass in a scratch copy of the story's commit."
        return Proof(reason=f"{reason} {WAY_OUT}" if self.scratch.sandbox.name else reason)
