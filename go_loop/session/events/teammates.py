"""Stop, in the background: wake the model if the teammates that it waits for are only idle.

The host lists an idle teammate as running. One that works makes tool calls, which we see.
"""

from contextlib import suppress

from go_loop.engine.errors import Interrupted
from go_loop.engine.messages import TEAMMATES_ARE_IDLE
from go_loop.runs.loop.waiting import watcher
from go_loop.session.answers import Json
from go_loop.session.hook import wake_model
from go_loop.session.memory import Memory, background_tasks
from go_loop.session.session_run import run_of_session
from go_loop.store.files import stamp
from go_loop.system.stopping import wait

QUIET_RETRY_WAITS = 12  # Two minutes, unless --retry-wait is set.


def handle(payload: Json) -> Json:
    session = run_of_session(payload)
    if not session or not session.run.running or not background_tasks(payload, "teammate"):
        return {}
    folder = session.handle.folder
    seen = ""
    seconds = QUIET_RETRY_WAITS * session.run.settings.retry_wait
    with suppress(Interrupted):
        while (latest := stamp(folder / "events.jsonl")) != seen:
            seen = latest
            wait(seconds, watcher(session.handle))
        memory = Memory(folder)
        if memory.known.get("turn") == "" and memory.known.get("teammates") == "awaited":
            memory.keep(teammates="woken")
            wake_model(TEAMMATES_ARE_IDLE)
    return {}
