"""StopFailure: wait out a limit or an outage in the background, then wake the model."""

import time

from go_loop.engine.errors import Interrupted
from go_loop.engine.messages import WAKE_UP
from go_loop.engine.order import current
from go_loop.engine.transitions import handle_api_error
from go_loop.engine.turn import ApiError
from go_loop.runs.lifecycle.finish import finish
from go_loop.runs.loop.waiting import watcher
from go_loop.session.answers import Json
from go_loop.session.hook import wake_model
from go_loop.session.memory import Memory
from go_loop.session.session_run import run_of_session
from go_loop.store import end_notice
from go_loop.system.stopping import wait

_TEMPORARY = ("rate_limit", "overloaded", "server_error", "max_output_tokens", "unknown")


def handle(payload: Json) -> Json:
    session = run_of_session(payload)
    cause = str(payload.get("error", "unknown"))
    if not session or not session.run.running:
        return {}
    session.memory.keep(turn="")
    error = ApiError(cause, is_temporary=cause in _TEMPORARY)

    def person_went_on() -> bool:
        return Memory(session.handle.folder).known.get("turn") != ""

    try:
        with session.handle.edit_as_holder() as run:
            seconds = handle_api_error(run, current(run) or run.plan.steps[0], error, time.time())
        wait(seconds, watcher(session.handle, person_went_on))
    except Interrupted:
        session.handle.end_if_due()
        run = finish(session.handle)
        if run.holder == session.handle.holder and run.status in ("blocked", "out_of_budget"):
            # Claude Code shows no output of this hook, so the next hook tells the person.
            end_notice.leave(run)
        return {}
    wake_model(WAKE_UP)
    return {}
