"""Waiting on a check, an agent or the clock, while staying ready to stop."""

import signal
import time
from collections.abc import Callable

from go_loop.engine.budget import seconds_left, time_is_spent
from go_loop.engine.errors import Interrupted
from go_loop.engine.run import Run
from go_loop.runs.transaction import end_run, with_edits
from go_loop.store import state_file
from go_loop.store.files import stamp
from go_loop.store.records import Records

Stop = Callable[[], bool]  # polled while we wait; true means give up
OVERTIME_SECONDS = 5  # for checking work that was done just as the time ran out
_signals: list[int] = []


def watcher(records: Records, mine: Run, also: Stop = lambda: False, step_id: str = "") -> Stop:
    """Tells whoever waits that the run ended or changed hands, or that its step was dropped."""
    run_id, holder = mine.id, mine.holder
    files = (records.record(run_id), state_file.path_of(mine))
    seen, is_over, deadline = None, False, 0.0

    def look() -> tuple[bool, float]:
        run, now = with_edits(records, records.load(run_id)), time.time()
        left = seconds_left(run, now) + OVERTIME_SECONDS
        if run.holder == holder and left <= 0:
            run = end_run(records, run, "out_of_budget", time_is_spent(run))
        dropped = step_id and (step_id not in run.steps or run.steps[step_id].status != "active")
        return not run.running or run.holder != holder or bool(dropped), now + left

    def should_stop() -> bool:
        nonlocal seen, is_over, deadline
        if also():
            return True
        stamps = [stamp(file) for file in files]
        if stamps != seen or time.time() >= deadline:
            seen, (is_over, deadline) = stamps, look()
        return is_over

    return should_stop


def wait(seconds: float, stop: Stop) -> None:
    """Sleep by the wall clock, which goes on while a laptop is shut."""
    until = time.time() + seconds
    while not stop():
        if time.time() >= until:
            return
        time.sleep(min(0.2, seconds))
    raise Interrupted


def on_signals() -> Stop:
    """Turn Ctrl-C and its like into a request that everything which waits can see."""
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    for signum in (signal.SIGINT, signal.SIGTERM, *[signal.SIGHUP] * (not under_nohup)):
        signal.signal(signum, lambda number, _: _signals.append(number))
    return was_signalled


def was_signalled() -> bool:
    return bool(_signals)
