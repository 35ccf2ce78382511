"""The working tree in which gates run their checks. Each check runs once, under one deadline.

Every re-feed makes a workbench, so what only a check needs is imported when one runs.
"""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from go_loop.engine import events
from go_loop.engine.events import Event
from go_loop.engine.evidence import Check, Commit, Evidence
from go_loop.engine.paths import bookkeeping, moved
from go_loop.engine.plan import Criterion, Step
from go_loop.engine.progress import Progress
from go_loop.engine.run import Run, Usage
from go_loop.git.snapshot import Snapshot, snapshot
from go_loop.git.uncommitted import ProductWatch, leftovers
from go_loop.system.stopping import Stop, never

if TYPE_CHECKING:
    from go_loop.evidence.change import StoryChange
    from go_loop.gates.project_tests import TestRun
    from go_loop.system.shell import Shell

Gathered = dict[str, dict[str, Evidence | None]]  # By the work, and then by the source.


@dataclass(repr=False, eq=False)
class Workbench:
    """Runs the checks for one claim, or for one batch of claims."""

    run: Run
    tree: Path
    logs: Path
    stop: Stop = never
    baseline: Path | None = None
    announce: Callable[[Event], None] = lambda _: None
    env: dict[str, str] = field(default_factory=dict)
    batch: "Workbench | None" = None  # Runs the commands, if the story is checked with others.
    # A story that is judged again need not pay for its evidence again.
    gathered: Gathered = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.tree = self.tree.resolve()
        # By this variable a cancel finds a check whose keeper was killed. An agent's is "1".
        self.env = self.env | {self.run.process_tag: "check"}
        self.folder = Path(moved(self.run, self.run.folder, str(self.tree)))
        self._watch = ProductWatch(self.run, self.tree, self.stop)
        self.before = self._watch.before  # The tree as the agent left it.
        self.began = time.time_ns()
        self.model_costs: list[Usage] = []
        self._changes: dict[str, StoryChange] = {}
        self._reported_files: set[str] = set()  # Those in which the suite has reported tests.
        self._commands: dict[str, tuple[Check, list[str]]] = {}
        self._current = [self.before]  # Emptied whenever a check starts.

    @cached_property
    def shell(self) -> "Shell":
        from go_loop.system.shell import Shell

        # A shell that held `self` would make a cycle, and keep each claim's run in memory.
        current, announce = self._current, self.announce

        def on_start(command: str) -> None:
            current.clear()
            announce(events.check_started(command))

        timeout = self.run.settings.verify_timeout
        return Shell(self.logs, timeout, self.stop, on_start, env=self.env)

    @cached_property
    def tests(self) -> "TestRun":
        from go_loop.gates.project_tests import run_tests

        if self.batch:
            return self.batch.tests
        tests = run_tests(self.run, self.tree, self.shell, self.baseline)
        if tests.baseline:
            self._reported_files.update(test.file for test in tests.baseline.outcomes)
        for check in tests.result.checks:
            self.announce(events.check_ended(check))
        for remark in tests.result.remarks:
            self.announce(events.remark(remark))
        return tests

    def run_command(self, command: str) -> tuple[Check, list[str]]:
        """The result, and a sentence on each test that turned out to be flaky."""
        from go_loop.testing.suite import observe_with_rerun
        from go_loop.testing.verdict import explained

        if self.batch:
            return self.batch.run_command(command)
        if command not in self._commands:
            check, run, flaky = observe_with_rerun(
                command, self.folder, self.tree, self.shell, {}, Counter()
            )
            self._commands[command] = explained(check, run, Counter()), flaky
            self.announce(events.check_ended(check))
        return self._commands[command]

    def probe(self, criterion: Criterion) -> Check:
        from go_loop.gates.probes import check_criterion

        check = check_criterion(criterion, self.folder, self.shell)
        self.announce(events.check_ended(check))
        return check

    def change_of(self, step: Step, commits: Sequence[Commit]) -> "StoryChange":
        """A story's work is its commits. That of a task or a goal is the files as they are."""
        from go_loop.evidence.change import StoryChange

        if self.run.plan.kind != "stories":
            base = self.run.steps[step.id].start.base
            return StoryChange.on_disk(self.tree, base, set(self.produced()), self.stop)
        if step.id not in self._changes:
            self._changes[step.id] = StoryChange.of_commits(
                self.tree, commits, bookkeeping(self.run), self._reported_files, self.stop
            )
        return self._changes[step.id]

    def answers_on(self, step: Step, commits: Sequence[Commit]) -> dict[str, Evidence | None]:
        """What the sources of evidence have said of this very work."""
        return self.gathered.setdefault(commits[-1].sha if commits else step.id, {})

    def now(self) -> Snapshot:
        """The tree as the checks so far have left it."""
        if not self._current:
            self._current.append(snapshot(self.tree, self.stop))
        return self._current[0]

    def produced(self) -> dict[str, str]:
        return self._watch.produced(self.now())

    def leftovers(self, progress: Progress) -> list[str]:
        return leftovers(self.run, progress, self.before, self.produced())
