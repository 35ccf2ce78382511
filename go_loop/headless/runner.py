"""The headless loop: hand out steps to one worker or several until the run ends."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor
from concurrent.futures import wait as wait_for_any
from contextlib import contextmanager, suppress

from go_loop.engine.budget import usd_left
from go_loop.engine.errors import Interrupted
from go_loop.engine.order import ready
from go_loop.engine.run import Run
from go_loop.engine.text import some
from go_loop.engine.transitions import may_begin
from go_loop.engine.turn import Turn
from go_loop.headless import landing, worker_trees
from go_loop.headless.merge_queue import MergeQueue
from go_loop.headless.turn import Worker
from go_loop.runs.lifecycle.finish import finish, tidy
from go_loop.runs.loop.baseline import take_baseline
from go_loop.runs.loop.iteration import ensure_baseline, next_turn, steps_to_recheck
from go_loop.runs.loop.waiting import watcher
from go_loop.runs.transaction import end_if_due, end_run
from go_loop.store.failures import explain
from go_loop.store.records import Records
from go_loop.system.awake import staying_awake
from go_loop.system.processes import end_tagged, tagged
from go_loop.system.stopping import Stop, wait
from go_loop.system.supervision import let_daemons_go

LOOK_SECONDS = 2  # how soon a free worker sees a story that advice has un-parked


class Runner:
    def __init__(self, records: Records, run: Run, told_to_stop: Stop) -> None:
        self.records, self.run, self.told_to_stop = records, run, told_to_stop
        self.failed = False
        self.stop = watcher(records, run, self._must_stop)
        self.queue = MergeQueue(records, run, watcher(records, run, self._must_stop))
        self.worker = Worker(records, self._must_stop, self.queue)

    def _must_stop(self) -> bool:
        return self.failed or self.told_to_stop()

    def to_the_end(self) -> Run:
        with self._supervising():
            self._get_ready()
            with ThreadPoolExecutor(self.run.settings.jobs) as pool:
                try:
                    self._hand_out(pool)
                except Exception:
                    self.failed = True  # so that the other workers stop too
                    raise
        end_run(self.records, self.run, "interrupted", "it was told to stop")
        return self._finish()

    def one_iteration(self) -> float:
        """Do one iteration. Returns the seconds to wait before the next, after an outage."""
        pause = 0.0
        with self._supervising():
            self._get_ready()
            run, step = next_turn(self.records, self.run, self.stop)
            if step:
                pause = self.worker.take_turn(run, step, usd_left(run))
                next_turn(self.records, self.run, self.stop, begin=False)
        self._finish()
        return pause

    def _get_ready(self) -> None:
        landing.finish_batch(self.records, self.run, self.stop)
        worker_trees.remove_queue_tree(self.run)  # One that a crash left may be half set up.
        if self.run.settings.jobs > 1 and self.records.lacks_baseline(self.run):
            tree = worker_trees.prepare_queue_tree(self.records, self.run, self.stop)
            began = time.monotonic()
            take_baseline(self.records, self.run, tree, self.stop)
            self.queue.check_seconds = time.monotonic() - began
        ensure_baseline(self.records, self.run, self.stop)
        for step in self.run.having("passed"):
            worker_trees.clear_away(self.records, self.run, step)
        for step in self.run.having("active"):
            landing.recover(self.run, step, self.stop)
        for step in steps_to_recheck(self.records, self.run):
            self.worker.check_work(self.run, step, Turn(counted=False), self.stop)

    def _hand_out(self, pool: ThreadPoolExecutor) -> None:
        busy: dict[Future[float], tuple[str, float]] = {}  # each with its step and its money
        while not self._must_stop():
            while self._submit(pool, busy):
                pass
            if not busy:
                return
            finished, _ = wait_for_any(busy, LOOK_SECONDS, FIRST_COMPLETED)
            for future in finished:
                del busy[future]
            wait(max(future.result() for future in finished) if finished else 0, self.stop)

    def _submit(
        self, pool: ThreadPoolExecutor, busy: dict[Future[float], tuple[str, float]]
    ) -> bool:
        promised = sum(usd for _, usd in busy.values() if usd < math.inf)
        run, taken = self.records.peek(self.run.id), [step_id for step_id, _ in busy.values()]
        has_money = usd_left(run) - promised > 0.0001
        has_work = may_begin(run, time.time()) and any(s.id not in taken for s in ready(run))
        # A story that was begun in the person's own tree is finished alone.
        capacity = (
            run.settings.jobs
            if all(run.steps[s.id].worktree.path for s in run.having("active"))
            else 1
        )
        if busy and not (len(busy) < capacity and has_money and has_work):
            return False
        run, step = next_turn(self.records, self.run, self.stop, taken)
        if step:
            takers = max(1, min(run.settings.jobs, len(ready(run))) - len(busy))
            usd = (usd_left(run) - promised) / takers
            busy[pool.submit(self.worker.take_turn, run, step, usd)] = step.id, usd
        return bool(step)

    @contextmanager
    def _supervising(self) -> Iterator[None]:
        """Keep the machine awake in this block, and end the run if we fail."""
        try:
            with suppress(Interrupted), staying_awake():
                yield
        except Exception as error:
            if not self.told_to_stop():  # Ctrl-C also reaches git, which then fails.
                with suppress(OSError):
                    end_run(self.records, self.run, "interrupted", explain(error))
                    self._finish()
                raise
        let_daemons_go()
        end_if_due(self.records, self.run)

    def _finish(self) -> Run:
        run = self.records.load(self.run.id)
        if run.holder != self.run.holder:
            return run
        worker_trees.remove_queue_tree(run)
        if run.status == "complete":
            if pids := [str(process.pid) for process in tagged(run.process_mark)]:
                self.records.remark(run.id, f"Left running: pid {some(pids)}")
        elif not run.running or self.told_to_stop():
            end_tagged(run.process_mark)
        if run.ending.tidied:  # Someone else stopped it, and a landing may have finished since.
            tidy(self.records, run.id)
        return finish(self.records, run.id)
