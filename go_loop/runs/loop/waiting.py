"""Waiting on a check, an agent or the clock, while staying ready to stop."""

import time

from go_loop.engine.budget import seconds_left
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Run
from go_loop.runs.handle import RunHandle
from go_loop.store import state_file
from go_loop.store.files import stamp
from go_loop.system.stopping import Stop, never

OVERTIME_SECONDS = 5  # Extra time for checking work that was done just as the time ran out.


def watcher(
    handle: RunHandle,
    also: Stop = never,
    step_id: str = "",
    overtime: float = OVERTIME_SECONDS,
) -> Stop:
    """A `Stop` that fires when the run ends or is taken over, or its step is dropped."""
    run = handle.run
    files = (handle.record, state_file.path_of(run))
    seen = None
    is_over = False

    def time_is_up() -> bool:
        return seconds_left(run, time.time()) + overtime <= 0

    def should_stop() -> bool:
        nonlocal seen, run, is_over
        stamps = [stamp(file) for file in files]
        if stamps != seen:
            seen = stamps
            run = handle.peek()
            is_ours = handle.holds(run) and _is_active(run)
            is_dropped = step_id and step_id not in (step.id for step in run.having("active"))
            is_over = not is_ours or bool(is_dropped)
        if time_is_up():  # Loading it again leaves out any time that the machine has slept.
            run = handle.records.load(handle.id)
        return also() or is_over or time_is_up()

    return should_stop


def _is_active(run: Run) -> bool:
    try:
        edits = state_file.read_edits(run)
    except (FileNotFoundError, Refusal):
        return False
    return not edits or edits.active
