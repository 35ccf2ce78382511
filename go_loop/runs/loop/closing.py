"""Closing the agent's turn, however it ended."""

import time
from collections.abc import Callable

from go_loop.engine.plan import Step
from go_loop.engine.turn import Turn
from go_loop.engine.turn_ending import ending_of, is_judged, settle
from go_loop.runs.handle import RunHandle


def close_turn(handle: RunHandle, step: Step, turn: Turn, judge: Callable[[], None]) -> float:
    """`judge` checks and records the work. Returns the seconds to wait before another turn."""
    failure = turn.failure
    if not failure:
        judge()
        return 0
    ending = ending_of(failure, handle.run.steps[step.id].turns)
    if is_judged(failure):
        handle.remark(f"the agent failed with {failure.cause}; judging the work on disk", step.id)
        judge()
    with handle.edit_as_holder() as run:
        return settle(run, step, failure, ending, time.time())
