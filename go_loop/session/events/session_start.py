"""SessionStart: restate the task after compaction, and take the run up again after --resume."""

import time

from go_loop.engine.order import under_way
from go_loop.engine.position import position
from go_loop.engine.transitions import restart_clock
from go_loop.runs.lookup import is_alive, session_holder
from go_loop.runs.loop.iteration import message_for
from go_loop.session import answers
from go_loop.session.answers import Json
from go_loop.session.session_run import run_of_session


def handle(payload: Json) -> Json:
    session = run_of_session(payload)
    if not session or not session.run.running:
        return {}
    shown = ""
    if payload.get("source") == "resume":
        with session.handle.edit() as run:
            if run.running and not is_alive(run.holder):
                restart_clock(run, time.time())
            run.holder = session_holder(run.holder.name)
        session.memory.keep(turn="", until=0)
        shown = "Send any message to go on, or /cancel-go."
    step = under_way(session.run)
    if not step or not session.run.running:
        return {}
    task = answers.context(
        "SessionStart", message_for(session.run, step), session.handle.records.place.state_file
    )
    return task | answers.shown(shown and f"go-loop · {position(session.run, step)}. {shown}")
