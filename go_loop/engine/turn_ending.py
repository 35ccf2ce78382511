"""How a turn ended, and what follows. Every backend and every driver goes by this.

One rule keeps the budget: only a turn that did no paid work is given its iteration back.
"""

from enum import Enum, auto

from go_loop.engine import events, transitions
from go_loop.engine.order import remaining
from go_loop.engine.plan import Step
from go_loop.engine.progress import Turns
from go_loop.engine.run import Run
from go_loop.engine.settings import Settings
from go_loop.engine.turn import Failure

LONGEST_BACK_OFF = 900
MOST_OUTAGES = 50  # About eleven hours of waiting.
MOST_FAILURES = 3  # In a row, apart from outages.


class Ending(Enum):
    WORKED = auto()  # It counts and is judged, even if it was cut short.
    OUTAGE = auto()  # It met an outage before doing anything.
    CANNOT_WORK = auto()  # No story would fare better, so the run ends.
    STORY_CANNOT = auto()  # A snag: other stories can go on.


def ending_of(failure: Failure | None, earlier: Turns) -> Ending:
    if not failure:
        return Ending.WORKED
    if failure.kind == "needs_person":
        return Ending.CANNOT_WORK
    if failure.kind == "outage":
        return Ending.WORKED if failure.after_work else Ending.OUTAGE
    if earlier.crashes + 1 < MOST_FAILURES:
        return Ending.WORKED
    return Ending.STORY_CANNOT if failure.kind == "refused" else Ending.CANNOT_WORK


def is_judged(failure: Failure) -> bool:
    """What needs a person would fail the reviewer too, so that work is judged at the resume."""
    if failure.kind == "outage":
        return failure.after_work
    return failure.kind != "needs_person"


def why_it_cannot(failure: Failure) -> str:
    if failure.kind in ("outage", "needs_person"):
        return f"the API failed: {failure.cause}"
    return f"the agent failed {MOST_FAILURES} times in a row, with {failure.cause}"


def settle(run: Run, step: Step, failure: Failure, ending: Ending, now: float) -> float:
    """Record a failed turn, after any judging. Returns the seconds to wait before the next."""
    if step.id not in run.steps:  # The plan was reloaded meanwhile.
        return 0
    turns = run.steps[step.id].turns
    if not is_judged(failure) and not failure.after_work:
        transitions.refund_turn(run, step, now)
    if failure.kind == "outage":
        turns.outages += 1
        return _wait_out(run, step, failure, turns.outages, now)
    turns.outages = 0
    turns.crashes = turns.crashes + 1 if ending is Ending.WORKED else 0
    if ending is Ending.CANNOT_WORK and step in run.having("active"):
        transitions.end(run, "blocked", why_it_cannot(failure), now)
    return 0


def _wait_out(run: Run, step: Step, outage: Failure, in_a_row: int, now: float) -> float:
    if not remaining(run) or not transitions.may_begin(run, now):
        return 0  # No turn follows, so there is nothing to wait for.
    seconds = seconds_to_wait(run.settings, outage, in_a_row, now)
    if seconds:
        run.budget.retry_at = now + seconds
        run.events.append(events.waiting(seconds, outage.cause) | {"step": step.id})
    else:
        transitions.end(run, "blocked", why_it_cannot(outage), now)
    return seconds


def seconds_to_wait(settings: Settings, failure: Failure, in_a_row: int, now: float) -> float:
    """Zero means that waiting will not help."""
    if failure.kind != "outage" or in_a_row > MOST_OUTAGES:
        return 0
    if failure.resets_at > now:
        return failure.resets_at - now + 1
    first = settings.retry_wait
    return min(first * 2.0 ** (in_a_row - 1), max(first, LONGEST_BACK_OFF))
