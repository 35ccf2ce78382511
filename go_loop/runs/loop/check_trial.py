"""Deciding, once for a run, which of the project's lint, type and build checks count.

Nobody asked for them to run, and one may fix or overwrite files, so each starts in a scratch copy.
"""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from go_loop.checkouts.python_env import is_venv
from go_loop.checkouts.scratch import Command, scratch_copy
from go_loop.engine.errors import Refusal
from go_loop.engine.evidence import Check
from go_loop.engine.paths import relative
from go_loop.engine.run import ProjectCheck, Run, Suite
from go_loop.engine.text import some
from go_loop.gates.project_tests import TestRun
from go_loop.git.listing import all_files
from go_loop.git.snapshot import CACHES, digest, snapshot
from go_loop.system.shell import Shell
from go_loop.system.stopping import Stop
from go_loop.testing.scripts import steps_of

MOST_SECONDS = 120  # of one check, so that one which never ends does not hold up the start
# On files that need no fixing yet, a trial would not show what such a script does.
_UNFIT_OPTION = re.compile(r"(?<!\S)--(?:fix|write|watch)(?:=true)?(?!\S)")
_CACHE_FILES = (".tsbuildinfo", ".eslintcache", ".stylelintcache")


class Trial:
    def __init__(self, run: Run, logs: Path, stop: Stop) -> None:
        self._run = run
        self._logs = logs
        self._stop = stop
        self._untried = [check.command for check in run.suite.checks_with("untried")]
        self._left_out: dict[str, str] = {}  # The reason, by command.

    def in_scratch_copies(self, tree: Path, env: Mapping[str, str]) -> Suite:
        """The run's suite, in which the checks that are safe to run in `tree` count."""
        suite = self._run.suite
        for check in suite.checks_with("untried"):
            try:
                reason = self._objection(check, tree, env)
            except (Refusal, OSError) as error:
                is_in_suite = check.command in suite.commands
                reason = "" if is_in_suite else f"it could not be tried in a scratch copy. {error}"
            if reason:
                self._left_out[check.command] = reason
        return self._decided(suite)

    def confirmed_by(self, tests: TestRun) -> TestRun:
        """Also leave out those that failed in the tree itself, which has more files than a copy."""
        kept = []
        for check in tests.result.checks:
            is_on_trial = check.name in self._untried and check.name not in tests.suite.commands
            if is_on_trial and not check.passed:
                self._left_out[check.name] = _failure(check)
            else:
                kept.append(check)
        result = replace(tests.result, checks=kept)
        return tests._replace(result=result, suite=self._decided(tests.suite))

    def in_words(self) -> Iterator[str]:
        counting = [f"`{each}`" for each in self._untried if each not in self._left_out]
        if counting:
            yield f"These checks count too: {', '.join(counting)}."
        for command, reason in self._left_out.items():
            yield f"`{command}` is left out of this run's checks: {reason.rstrip('.')}."

    def _decided(self, suite: Suite) -> Suite:
        checks = []
        for check in suite.project_checks:
            if check.command in self._left_out:
                checks.append(replace(check, status="left_out"))
            elif check.status == "untried":
                checks.append(replace(check, status="counts"))
            else:
                checks.append(check)
        commands = [command for command in suite.commands if command not in self._left_out]
        return replace(suite, commands=commands, project_checks=checks)

    def _objection(self, check: ProjectCheck, tree: Path, env: Mapping[str, str]) -> str:
        command = Command(check.command, Path(relative(self._run, check.folder)))
        for step in steps_of(command.text, tree / command.folder):
            if option := _UNFIT_OPTION.search(step):
                return f"its script has {option[0]}"
        outcome, rewritten = self._try(command, tree, env)
        own_tree = Path(self._run.tree).resolve()
        if outcome.passed and not rewritten and tree != own_tree:
            # A resume without --jobs runs it there, among files that no worktree has.
            _, rewritten = self._try(command, own_tree, env)
        if rewritten:
            return f"it rewrites {some(rewritten)}"
        return "" if outcome.passed else _failure(outcome)

    def _try(self, command: Command, tree: Path, env: Mapping[str, str]) -> tuple[Check, list[str]]:
        """Its result on a copy of the files as they are, and the files that it rewrote."""
        settings = self._run.settings
        state = snapshot(tree, self._stop)
        if not state.head:
            raise Refusal("There is no commit to copy.")
        shell = Shell(self._logs, settings.verify_timeout, self._stop, env=env)
        with scratch_copy(tree, state.head, [command], settings, shell) as copy:
            for path in state.dirty.keys() - state.untracked:
                copy.untracked.bring(path)
            not_ignored = set(all_files(copy.root))
            before = _stamps(copy.root)
            outcome = copy.run_tests(command, MOST_SECONDS).check
            after = _stamps(copy.root)
            rewritten = []
            for path, stamp in before.items():
                if after.get(path) == stamp:
                    continue
                # Ignored output that comes out the same is nobody's handiwork.
                if path in not_ignored or digest(copy.root / path) != digest(tree / path):
                    rewritten.append(path)
        return outcome, sorted(rewritten)


def _failure(check: Check) -> str:
    return f"it {check.outcome} at the start (log: {check.log})"


def _stamps(root: Path) -> dict[str, int]:
    """When each file and link was last changed, apart from caches and dependencies."""
    stamps = {}
    for folder, inner, files in os.walk(root):
        here = Path(folder)
        inner[:] = [name for name in inner if name not in CACHES and not is_venv(here / name)]
        links = [name for name in inner if (here / name).is_symlink()]
        for name in (*files, *links):
            if not name.endswith(_CACHE_FILES):
                stamps[os.path.relpath(here / name, root)] = (here / name).lstat().st_ctime_ns
    return stamps
