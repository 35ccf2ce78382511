"""Stop, in the background: wake the model if what it waits for may never end.

Under `claude -p` this hook holds up the session, so it leaves as soon as it is not needed.
"""

import time

from go_loop.engine.errors import Interrupted
from go_loop.runs.lookup import is_alive
from go_loop.runs.loop.waiting import watcher
from go_loop.session import transcript
from go_loop.session.answers import Json
from go_loop.session.background import may_need_timer, sign_of_decision
from go_loop.session.hook import wake_model
from go_loop.session.memory import BusyHelpers, Memory
from go_loop.session.session_run import SessionRun, run_of_session
from go_loop.store import end_notice
from go_loop.store.files import timestamp
from go_loop.system.stopping import Stop, wait

POLL_SECONDS = 0.1


def handle(payload: Json) -> Json:
    session = run_of_session(payload)
    if not session or not session.run.running or not may_need_timer(payload):
        return {}
    folder = session.handle.folder
    stop = watcher(session.handle, lambda: not is_alive(session.handle.holder))
    timer = _await_decision(session, stop)
    if not timer:
        return {}
    try:
        while not _is_due(session, timer):
            wait(POLL_SECONDS, stop)
            if Memory(folder).known.get("timer") != timer or _host_has_news(session):
                return {}
    except Interrupted:
        _end_if_out_of_time(session)
        return {}
    memory = Memory(folder)
    memory.keep(timer=None)
    if memory.known.get("teammates") == "awaited":
        memory.keep(teammates="woken")
        BusyHelpers(folder).forget_all()
    wake_model(timer["text"])
    return {}


def _await_decision(session: SessionRun, stop: Stop) -> Json | None:
    """The timer that the main Stop hook sets, which runs beside this one."""
    sign = sign_of_decision(session)
    try:
        while not sign.exists():
            wait(POLL_SECONDS, stop)
    except Interrupted:
        return None
    sign.unlink(missing_ok=True)
    return Memory(session.handle.folder).known.get("timer")


def _is_due(session: SessionRun, timer: Json) -> bool:
    """A helper that works makes tool calls, and each of them is an event."""
    last_event = (session.handle.folder / "events.jsonl").stat().st_mtime
    quiet_since = max(timer["set_at"], last_event)
    return bool(time.time() >= quiet_since + timer["seconds"])


def _host_has_news(session: SessionRun) -> bool:
    """Whether a background task has ended, for which the host will begin a turn."""
    since = timestamp(session.run.budget.clock)
    queued = transcript.queued(session.payload.get("transcript_path"), since)
    return any(text.startswith("<task-notification>") for text in queued)


def _end_if_out_of_time(session: SessionRun) -> None:
    """No other hook runs during a wait. Claude Code shows no output of this one."""
    from go_loop.runs.lifecycle.finish import finish

    run = session.handle.end_if_due()
    if run.holder == session.handle.holder and run.status == "out_of_budget":
        end_notice.leave(finish(session.handle))
