"""Starting or continuing a run in a session, for `/go`, `/go-advise` and `go-loop start`."""

from dataclasses import dataclass

from go_loop.engine.errors import Interrupted
from go_loop.engine.facts import Turn
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.summaries import position
from go_loop.plans.request import Request
from go_loop.runs.iteration import awaiting_a_look, finish_turn, message_for, next_turn
from go_loop.runs.lookup import session_holder
from go_loop.runs.resume import continued_by, resume
from go_loop.runs.start import start
from go_loop.runs.suite import take_baseline
from go_loop.runs.transaction import end_run
from go_loop.session.answers import Json
from go_loop.session.held import Held, collector, take_farewell
from go_loop.store.place import locate
from go_loop.store.records import Records


@dataclass
class Opening:
    for_person: str
    for_agent: str = ""  # empty if the run ended before its first turn


def begin(request: Request, payload: Json, earlier: Run | None = None) -> Opening | None:
    """None if the request names nothing, and no run waits to be continued."""
    lines: list[str] = []
    records = Records(locate(request.folder), collector(lines))
    holder = session_holder(payload["session_id"])
    if earlier := earlier or continued_by(records, request, holder):
        run = resume(records, earlier, request, holder)
    elif request.mode or request.named:
        run = start(records, request, holder)
    else:
        return None
    take_farewell(payload)
    held = Held(records, run, payload)
    held.memory.keep(turn=payload.get("prompt_id"))
    try:
        step = _first_turn(held)
    except Interrupted:
        step = None
    except Exception:
        end_run(records, run, "interrupted", "it could not be started")
        raise
    if not step:
        return Opening("\n".join([*lines, held.farewell()]))
    held.note_all_seen(used_tools=False)
    shown = "\n".join([*lines, f"go-loop · {position(held.run, step)}"])
    return Opening(shown, message_for(held.run, step))


def _first_turn(held: Held) -> Step | None:
    records, stop = held.records, held.stopper()
    take_baseline(records, held.run, stop)
    for step in awaiting_a_look(records, held.run):
        held.run = finish_turn(records, held.run, step, Turn(counted=False), stop)
    held.run, first = next_turn(records, held.run, stop)
    return first
