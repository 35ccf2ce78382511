"""One headless turn, from the prompt to the recorded verdict."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from go_loop.backends.backend import Outcome
from go_loop.backends.permissions import rules_for
from go_loop.backends.registry import backend_for
from go_loop.engine import events, transitions
from go_loop.engine.budget import charge
from go_loop.engine.errors import Interrupted
from go_loop.engine.paths import moved, relative, tree_of
from go_loop.engine.plan import Step
from go_loop.engine.run import Run, Usage
from go_loop.engine.text import joined
from go_loop.engine.tool_event import tool_used
from go_loop.engine.turn import ApiError, Turn
from go_loop.git.excludes import hiding
from go_loop.headless import worker_trees
from go_loop.headless.launch import check_commands, profile_of
from go_loop.headless.merge_queue import Entry, MergeQueue
from go_loop.headless.unlanded import ignored_files_written
from go_loop.runs.loop.iteration import follow_up, message_for
from go_loop.runs.loop.judge import Judgement, judge, read_claim, record, workbench_for
from go_loop.runs.loop.waiting import watcher
from go_loop.runs.transaction import edit, edit_as_holder, end_run
from go_loop.store.records import Records
from go_loop.system.child import Job
from go_loop.system.stopping import POLL_SECONDS, Stop, wait

MOST_CRASHES = 3
DISTURBED = (
    "The checks pass alone and fail beside other workers. They probably share a port, a database "
    "or a file. Derive its name from GO_LOOP_WORKER."
)


@dataclass
class Worker:
    records: Records
    told_to_stop: Stop
    queue: MergeQueue
    _agents_at_work: set[str] = field(default_factory=set)
    _may_begin: threading.Lock = field(default_factory=threading.Lock)

    def take_turn(self, run: Run, step: Step, usd: float) -> float:
        """Returns the seconds to wait before another turn, after an outage."""
        stop = watcher(self.records, run, self.told_to_stop, step.id)
        # The iteration alone is no name: after an outage, another worker may have that number.
        name = f"{run.budget.spent.iterations}-{run.steps[step.id].worktree.worker}"
        logs = self.records.folder(run.id) / "turns" / name.removesuffix("-0")
        with suppress(Interrupted):
            if run.steps[step.id].worktree.path:
                run = worker_trees.prepare(self.records, run, step, stop)
            with self._may_begin:
                self._agents_at_work.add(step.id)
            try:
                outcome = self._let_agent_work(run, step, usd, logs, stop)
            finally:
                self._agents_at_work.discard(step.id)
            self._count_cost(run, step, outcome, usd)
            if stop():
                return 0
            if outcome.api_error:
                return self._after_api_error(run, step, outcome.api_error, outcome.usage, stop)
            if outcome.crash or outcome.overdue:
                what = (
                    f"failed with {outcome.crash}"
                    if outcome.crash
                    else "ran out of time (--iteration-timeout, --max-minutes)"
                )
                self.records.remark(run.id, f"the agent {what}; judging the work on disk", step.id)
            run = self.check_work(run, step, outcome.turn, stop)
            if step in run.having("active") and run.steps[step.id].turns.crashes >= MOST_CRASHES:
                reason = f"the agent failed {MOST_CRASHES} times in a row, with {outcome.crash}"
                end_run(self.records, run, "blocked", reason)
        return 0

    def _let_agent_work(self, run: Run, step: Step, usd: float, logs: Path, stop: Stop) -> Outcome:
        backend, profile = backend_for(run.settings), profile_of(self.records, run)
        tree, model = tree_of(run, step), step.model or run.settings.model
        env = {"GO_LOOP_HEADLESS": "1", "GO_LOOP_STEP": step.id, "GO_LOOP_MODEL": model}
        # Hide the copy of an uncommitted plan from git, so that the agent does not commit it.
        if tree != run.home and run.plan.path:
            copies = [relative(run, path) for path in (run.plan.path, run.plan.spec) if path]
            env |= hiding(Path(tree), copies, self.records.folder(run.id) / "excludes")
        job = Job(
            prompt=message_for(run, step, joined("\n\n", profile.guidance, backend.guidance(run))),
            folder=Path(moved(run, run.folder, tree)),
            logs=logs,
            timeout=run.settings.iteration_timeout,
            stop=watcher(self.records, run, stop, overtime=0),
            model=model,
            usd=usd,
            env=env | run.steps[step.id].worktree.env,
            run_mark=run.process_mark,
            keep_daemons=bool(run.plan.criteria),  # A goal's criteria may be about a server.
            on_tool=lambda *call: self.records.announce(run.id, tool_used(step.id, *call)),
        )
        return backend.take_turn(
            job, run, rules_for(run, tree, profile, check_commands(run, [step]))
        )

    def _count_cost(self, run: Run, step: Step, outcome: Outcome, allowance: float) -> None:
        if outcome.usage == Usage() and not (outcome.crash or run.steps[step.id].turns.crashes):
            return
        with edit(self.records, run.id) as run:
            charge(run, step.id, outcome.usage, allowance)
            if progress := run.steps.get(step.id):
                progress.turns.crashes = progress.turns.crashes + 1 if outcome.crash else 0

    def _after_api_error(
        self, run: Run, step: Step, error: ApiError, usage: Usage, stop: Stop
    ) -> float:
        if error.is_temporary and usage.tokens and run.holder.driver == "agent":
            self.check_work(run, step, Turn(counted=False), stop)  # A tick that did work counts.
        with edit_as_holder(self.records, run) as run:
            transitions.refund_turn(run, step, time.time())
            return transitions.handle_api_error(run, step, error, time.time())

    def check_work(self, run: Run, step: Step, turn: Turn, stop: Stop) -> Run:
        if stop():
            raise Interrupted
        run = self.records.peek(run.id)
        if run.steps[step.id].worktree.path:
            ignored_files = ignored_files_written(run, step)
            run, judgement = self.queue.submit(Entry(step, turn, stop))
            if _may_be_disturbed(run, step, judgement):
                run, judgement = self._check_undisturbed(step, turn, stop)
            worker_trees.clear_away(self.records, run, step, ignored_files)
        else:
            bench = workbench_for(self.records, run, step, stop)
            judgement = judge(self.records, read_claim(self.records, bench, step, turn))
            run = record(self.records, judgement)
        return follow_up(self.records, run, judgement, stop)

    def _check_undisturbed(self, step: Step, turn: Turn, stop: Stop) -> tuple[Run, Judgement]:
        with self._may_begin:
            while self._agents_at_work:
                wait(POLL_SECONDS, stop)
            run, judgement = self.queue.submit(Entry(step, turn._replace(counted=False), stop))
        if judgement.passed:
            with edit(self.records, run.id) as run:
                run.steps[step.id].result.review.append(DISTURBED)
                run.events.append(events.remark(DISTURBED, step.id))
        return run, judgement


def _may_be_disturbed(run: Run, step: Step, judgement: Judgement) -> bool:
    """Whether other workers may be the cause: a check failed alike twice while they ran."""
    has_failed = any(not check.passed for check in judgement.verdicts[0].result.checks)
    is_twice = step.id in run.steps and run.steps[step.id].turns.streaks.rejected == 2
    return has_failed and is_twice and len(run.having("active")) > 1
