"""SessionStart: restate the task after compaction, and take the run up again after --resume."""

import time

from go_loop.engine.order import under_way
from go_loop.engine.summaries import position
from go_loop.engine.transitions import restart_clock
from go_loop.runs.iteration import message_for
from go_loop.runs.lookup import is_alive, session_holder
from go_loop.runs.transaction import edit
from go_loop.session import answers
from go_loop.session.answers import Json
from go_loop.session.held import held_by


def handle(payload: Json) -> Json:
    held = held_by(payload)
    if not held or not held.run.running:
        return {}
    shown = ""
    if payload.get("source") == "resume":
        with edit(held.records, held.run.id) as run:
            if run.running and not is_alive(run.holder):
                restart_clock(run, time.time())
            run.holder = session_holder(run.holder.name)
        held.run = run
        held.memory.keep(turn="", until=0)
        shown = "Send any message to go on, or /cancel-go."
    step = under_way(held.run)
    if not step or not held.run.running:
        return {}
    task = answers.context(
        "SessionStart", message_for(held.run, step), held.records.place.state_file
    )
    return task | answers.shown(shown and f"go-loop · {position(held.run, step)}. {shown}")
