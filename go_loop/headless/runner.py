"""The headless loop: hand out steps to one worker or several until the run ends."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor
from concurrent.futures import wait as wait_for_any
from contextlib import contextmanager, suppress
from typing import NamedTuple

from go_loop.engine.budget import usd_left
from go_loop.engine.errors import Interrupted
from go_loop.engine.order import ready
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.subscription import seconds_to_reset
from go_loop.engine.text import some
from go_loop.engine.transitions import may_begin
from go_loop.engine.turn import Turn
from go_loop.headless import landing, worker_trees
from go_loop.headless.merge_queue import MergeQueue
from go_loop.headless.turn import Worker
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.runs.lifecycle.finish import finish, tidy
from go_loop.runs.loop.baseline import take_baseline
from go_loop.runs.loop.iteration import ensure_baseline, lacks_baseline, next_turn
from go_loop.runs.loop.waiting import watcher
from go_loop.runs.sites import active_in_own_tree, worker_trees_of
from go_loop.store.failures import explain
from go_loop.system.awake import staying_awake
from go_loop.system.processes import end_tagged, tagged
from go_loop.system.stopping import Stop, wait
from go_loop.system.supervision import let_daemons_go

LOOK_SECONDS = 2  # how soon a free worker sees a story that advice has un-parked


class _Assignment(NamedTuple):
    step_id: str
    usd: float  # What its turn may cost.


def _log_name(run: Run, step: Step) -> str:
    """The iteration alone is no name: after an outage, another worker may have that number."""
    name = f"{run.budget.spent.iterations}-{run.steps[step.id].worktree.worker}"
    return name.removesuffix("-0")


class Runner:
    def __init__(self, handle: RunHandle, told_to_stop: Stop) -> None:
        self.handle = handle
        self.jobs = handle.run.settings.jobs
        self.told_to_stop = told_to_stop
        self.failed = False
        self.stop = watcher(handle, self._must_stop)
        self.queue = MergeQueue(handle, watcher(handle, self._must_stop))
        self.worker = Worker(handle, self._must_stop, self.queue)

    def _must_stop(self) -> bool:
        return self.failed or self.told_to_stop()

    def to_the_end(self) -> Run:
        with self._supervising():
            self._get_ready()
            with ThreadPoolExecutor(self.jobs) as pool:
                try:
                    self._hand_out(pool)
                except Exception:
                    self.failed = True  # so that the other workers stop too
                    raise
        self.handle.end("interrupted", "it was told to stop")
        return self._finish()

    def one_iteration(self) -> float:
        """Do one iteration. Returns the seconds to wait before the next."""
        pause = 0.0
        with self._supervising():
            self._get_ready()
            step = next_turn(self.handle, self.stop)
            if step:
                run = self.handle.run
                pause = self.worker.take_turn(step, usd_left(run), _log_name(run, step))
                next_turn(self.handle, self.stop, begin=False)
        run = self._finish()
        return max(pause, seconds_to_reset(run, time.time())) if run.running else pause

    def _get_ready(self) -> None:
        handle = self.handle
        landing.finish_batch(handle, self.stop)
        worker_trees.remove_queue_tree(handle.run)  # One that a crash left may be half set up.
        if self.jobs > 1 and lacks_baseline(handle):
            tree = worker_trees.prepare_queue_tree(handle, self.stop)
            began = time.monotonic()
            take_baseline(handle, tree, self.stop)
            self.queue.check_seconds = time.monotonic() - began
        ensure_baseline(handle, self.stop)
        run = handle.run
        for site in worker_trees_of(run, run.having("passed")):
            worker_trees.clear_away(handle, site)
        for site in worker_trees_of(run, run.having("active")):
            landing.recover(site, self.stop)
        for step in kind_of(run).steps_to_recheck(handle):
            self.worker.check_work(step, Turn(counted=False), self.stop)

    def _hand_out(self, pool: ThreadPoolExecutor) -> None:
        busy: dict[Future[float], _Assignment] = {}
        while not self._must_stop():
            while self._submit(pool, busy):
                pass
            if not busy:
                run = self.handle.run
                if not run.running or not run.settings.max_usage:
                    return
                wait(seconds_to_reset(run, time.time()), self.stop)
                continue
            finished, _ = wait_for_any(busy, LOOK_SECONDS, FIRST_COMPLETED)
            pause = 0.0
            for future in finished:
                del busy[future]
                pause = max(pause, future.result())
            wait(pause, self.stop)

    def _submit(self, pool: ThreadPoolExecutor, busy: dict[Future[float], _Assignment]) -> bool:
        promised = sum(each.usd for each in busy.values() if each.usd < math.inf)
        taken = [each.step_id for each in busy.values()]
        if busy and not self._has_room(taken, promised):
            return False
        step = next_turn(self.handle, self.stop, taken)
        if not step:
            return False
        run = self.handle.run
        takers = max(1, min(self.jobs, len(ready(run))) - len(busy))
        usd = (usd_left(run) - promised) / takers
        future = pool.submit(self.worker.take_turn, step, usd, _log_name(run, step))
        busy[future] = _Assignment(step.id, usd)
        return True

    def _has_room(self, taken: list[str], promised_usd: float) -> bool:
        """Whether one more worker can begin beside those at work."""
        run = self.handle.peek()
        # A story that was begun in the person's own tree is finished alone.
        if len(taken) >= self.jobs or active_in_own_tree(run):
            return False
        has_money = usd_left(run) - promised_usd > 0.0001
        has_work = any(step.id not in taken for step in ready(run))
        return has_money and has_work and may_begin(run, time.time())

    @contextmanager
    def _supervising(self) -> Iterator[None]:
        """Keep the machine awake in this block, and end the run if we fail."""
        try:
            with suppress(Interrupted), staying_awake():
                yield
        except Exception as error:
            if not self.told_to_stop():  # Ctrl-C also reaches git, which then fails.
                with suppress(OSError):
                    self.handle.end("interrupted", explain(error))
                    self._finish()
                raise
        let_daemons_go()
        self.handle.end_if_due()

    def _finish(self) -> Run:
        run = self.handle.reload()
        if run.holder != self.handle.holder:
            return run
        worker_trees.remove_queue_tree(run)
        if run.status == "complete":
            pids = [str(process.pid) for process in tagged(run.process_tag)]
            if pids:
                self.handle.remark(f"Left running: pid {some(pids)}")
        elif not run.running or self.told_to_stop():
            end_tagged(run.process_tag)
        if run.ending.tidied:  # Someone else stopped it, and a landing may have finished since.
            tidy(self.handle)
        return finish(self.handle)
