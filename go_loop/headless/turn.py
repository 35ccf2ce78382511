"""One headless turn, from the prompt to the recorded verdict."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from go_loop.backends import permission_words
from go_loop.backends.backend import Outcome
from go_loop.backends.permissions import rules_for
from go_loop.backends.registry import backend_for
from go_loop.engine import events
from go_loop.engine.budget import charge
from go_loop.engine.errors import Interrupted
from go_loop.engine.escalation import model_for
from go_loop.engine.paths import moved, relative, tree_of
from go_loop.engine.plan import Step
from go_loop.engine.run import Run, Usage
from go_loop.engine.subscription import note_whether_reported
from go_loop.engine.text import joined
from go_loop.engine.tool_event import tool_used
from go_loop.engine.turn import Turn
from go_loop.git.excludes import hiding
from go_loop.headless import worker_trees
from go_loop.headless.launch import check_commands, profile_of
from go_loop.headless.merge_queue import Entry, MergeQueue
from go_loop.headless.unlanded import ignored_files_written
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.runs.loop.closing import close_turn
from go_loop.runs.loop.iteration import follow_up, message_for
from go_loop.runs.loop.judge import Judgement, judge_turn
from go_loop.runs.loop.waiting import watcher
from go_loop.runs.sites import WorkerTree, site_of
from go_loop.system.child import Job
from go_loop.system.stopping import POLL_SECONDS, Stop, wait

OVERDUE = "the agent ran out of time (--iteration-timeout, --max-minutes); judging the work on disk"
DISTURBED = (
    "The checks pass alone and fail beside other workers. They probably share a port, a database "
    "or a file. Derive its name from GO_LOOP_WORKER."
)


@dataclass
class Worker:
    handle: RunHandle
    told_to_stop: Stop
    queue: MergeQueue
    _agents_at_work: set[str] = field(default_factory=set)
    _may_begin: threading.Lock = field(default_factory=threading.Lock)

    def take_turn(self, step: Step, usd: float, log_name: str) -> float:
        """Returns the seconds to wait before another turn, after an outage."""
        stop = watcher(self.handle, self.told_to_stop, step.id)
        with suppress(Interrupted):
            self._route(step).prepare(stop)
            with self._may_begin:
                self._agents_at_work.add(step.id)
            try:
                outcome = self._let_agent_work(
                    step, usd, self.handle.folder / "turns" / log_name, stop
                )
            finally:
                self._agents_at_work.discard(step.id)
            self._count_cost(step, outcome, usd)
            if stop():
                return 0
            if outcome.overdue:
                self.handle.remark(OVERDUE, step.id)
            turn = outcome.turn
            return close_turn(self.handle, step, turn, lambda: self.check_work(step, turn, stop))
        return 0

    def _route(self, step: Step) -> "_Direct | _ThroughQueue":
        site = site_of(self.handle.run, step)
        if isinstance(site, WorkerTree):
            return _ThroughQueue(self, site)
        return _Direct(self.handle, step)

    @contextmanager
    def alone(self, stop: Stop) -> Iterator[None]:
        """In this block no agent is at work, and none begins."""
        with self._may_begin:
            while self._agents_at_work:
                wait(POLL_SECONDS, stop)
            yield

    def _let_agent_work(self, step: Step, usd: float, logs: Path, stop: Stop) -> Outcome:
        run = self.handle.run
        backend = backend_for(run.settings)
        profile = profile_of(self.handle)
        tree = tree_of(run, step)
        model = model_for(run, step)
        env = {"GO_LOOP_HEADLESS": "1", "GO_LOOP_STEP": step.id, "GO_LOOP_MODEL": model}
        # Hide the copy of an uncommitted plan from git, so that the agent does not commit it.
        if tree != run.home and run.plan.path:
            copies = [relative(run, path) for path in (run.plan.path, run.plan.spec) if path]
            env |= hiding(Path(tree), copies, self.handle.folder / "excludes")
        rules = rules_for(run, tree, profile, check_commands(run, [step]))
        allowed = permission_words.for_agent(run, rules) if backend.takes_rules else ""
        guidance = joined("\n\n", profile.guidance, allowed, backend.guidance(run))
        job = Job(
            prompt=message_for(run, step, guidance),
            folder=Path(moved(run, run.folder, tree)),
            logs=logs,
            timeout=run.settings.iteration_timeout,
            stop=watcher(self.handle, stop, overtime=0),
            model=model,
            effort=run.settings.effort,
            usd=usd,
            env=env | run.steps[step.id].worktree.env,
            run_tag=run.process_tag,
            keep_daemons=kind_of(run).keeps_daemons,
            on_tool=lambda *call: self.handle.announce(tool_used(step.id, *call)),
        )
        return backend.take_turn(job, run, rules)

    def _count_cost(self, step: Step, outcome: Outcome, allowance: float) -> None:
        if outcome.usage != Usage():
            with self.handle.edit() as run:
                charge(run, step.id, outcome.usage, allowance)
                note_whether_reported(run, outcome.usage)

    def check_work(self, step: Step, turn: Turn, stop: Stop) -> None:
        if stop():
            raise Interrupted
        self.handle.announce(events.activity(step.id, "go-loop is looking at the work"))
        judgement = self._route(step).check(turn, stop)
        follow_up(self.handle, judgement, stop)
        kind_of(self.handle.run).show_prompt(self.handle)


@dataclass
class _Direct:
    """The route of work that is done in the run's own tree: it is judged where it is."""

    handle: RunHandle
    step: Step

    def prepare(self, stop: Stop) -> None:
        pass

    def check(self, turn: Turn, stop: Stop) -> Judgement:
        return judge_turn(self.handle, self.step, turn, stop)


@dataclass
class _ThroughQueue:
    """The route of a worker's work: from a worktree of its own, through the merge queue."""

    worker: Worker
    site: WorkerTree

    def prepare(self, stop: Stop) -> None:
        handle = self.worker.handle
        step = self.site.step
        handle.announce(events.activity(step.id, "preparing its worktree"))
        worker_trees.prepare(handle, step, stop)
        handle.announce(events.activity(step.id, "working"))

    def check(self, turn: Turn, stop: Stop) -> Judgement:
        handle = self.worker.handle
        step = self.site.step
        ignored_files = ignored_files_written(handle.run, step)
        judgement = self.worker.queue.submit(Entry(step, turn, stop))
        if _may_be_disturbed(handle.run, step, judgement):
            judgement = self._check_undisturbed(turn, stop)
        worker_trees.clear_away(handle, self.site, ignored_files)
        return judgement

    def _check_undisturbed(self, turn: Turn, stop: Stop) -> Judgement:
        step = self.site.step
        with self.worker.alone(stop):
            judgement = self.worker.queue.submit(Entry(step, turn._replace(counted=False), stop))
        if judgement.passed:
            with self.worker.handle.edit() as run:
                run.steps[step.id].result.to_check.append(DISTURBED)
                run.events.append(events.remark(DISTURBED, step.id))
        return judgement


def _may_be_disturbed(run: Run, step: Step, judgement: Judgement) -> bool:
    """Whether other workers may be the cause: a check failed alike twice while they ran."""
    has_failed = any(not check.passed for check in judgement.verdicts[0].result.checks)
    is_twice = step.id in run.steps and run.steps[step.id].turns.streaks.rejected == 2
    return has_failed and is_twice and len(run.having("active")) > 1
