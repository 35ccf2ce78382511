"""Starting or continuing a run in a session, for `/go`, `/go-advise` and `go-loop start`."""

import os
import time
from dataclasses import dataclass
from functools import partial

from go_loop.backends.claude import OLDEST_FOR_HOOKS, check_version
from go_loop.engine.errors import Interrupted
from go_loop.engine.plan import Step
from go_loop.engine.position import position
from go_loop.engine.turn import Turn
from go_loop.options.request import Request
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.runs.lifecycle.resume import continued_by, resume
from go_loop.runs.lifecycle.start import start
from go_loop.runs.lookup import session_holder
from go_loop.runs.loop.iteration import ensure_baseline, message_for, next_turn
from go_loop.session.answers import Json
from go_loop.session.session_run import SessionRun, collector, has_typed_an_ending, take_end_notice
from go_loop.store.place import locate
from go_loop.store.records import Records


@dataclass
class Opening:
    for_person: str
    for_agent: str = ""  # empty if the run ended before its first turn


def begin(request: Request, payload: Json, earlier_id: str = "") -> Opening | None:
    """None if the request names nothing, and no run waits to be continued."""
    began = time.time()
    lines: list[str] = []
    records = Records(locate(request.folder), collector(lines))
    if host := os.environ.get("CLAUDE_CODE_EXECPATH"):
        check_version(OLDEST_FOR_HOOKS, host)
    holder = session_holder(payload["session_id"])
    if earlier_id:
        handle: RunHandle | None = RunHandle.load(records, earlier_id)
    else:
        handle = continued_by(records, request, holder)
    if handle:
        resume(handle, request, holder)
    elif request.kind or request.named:
        try:
            handle = start(records, request, holder, partial(has_typed_an_ending, payload, began))
        except Interrupted as cancel:
            return Opening("\n".join([*lines, str(cancel)]))
    else:
        return None
    take_end_notice(payload)
    return open_turn(SessionRun(handle, payload), lines)


def open_turn(session: SessionRun, lines: list[str]) -> Opening:
    """Make the turn that this command begins the loop's. The run's events collect in `lines`."""
    session.memory.keep(turn=session.payload.get("prompt_id"))
    try:
        step = _first_turn(session)
    except Interrupted:
        session.record_why_stopped()
        step = None
    except Exception:
        session.end("interrupted", "it could not be started")
        raise
    if not step:
        return Opening("\n".join([*lines, session.ending_summary()]))
    session.note_all_seen(used_tools=False)
    shown = "\n".join([*lines, f"go-loop · {position(session.run, step)}"])
    return Opening(shown, message_for(session.run, step))


def _first_turn(session: SessionRun) -> Step | None:
    handle = session.handle
    stop = session.stopper()
    ensure_baseline(handle, stop)
    for step in kind_of(handle.run).steps_to_recheck(handle):
        session.judge_turn(step, Turn(counted=False), stop)
    return next_turn(handle, stop)
