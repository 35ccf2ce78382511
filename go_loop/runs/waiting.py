"""Waiting on a check, an agent or the clock, while staying ready to stop."""

import time

from go_loop.engine.budget import seconds_left, time_is_spent
from go_loop.engine.run import Run
from go_loop.runs.transaction import end_run, with_edits
from go_loop.store import state_file
from go_loop.store.files import stamp
from go_loop.store.records import Records
from go_loop.system.stopping import Stop

OVERTIME_SECONDS = 5  # for checking work that was done just as the time ran out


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
