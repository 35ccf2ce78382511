"""The session waits for the person, who has probably walked away.

PreToolUse tells of a question, and Notification of a permission prompt that has had no answer.
"""

from pathlib import Path

from go_loop.session.answers import Json
from go_loop.session.session_run import run_of_session
from go_loop.system.notify import bell, notify


def handle(payload: Json) -> Json:
    session = run_of_session(payload)
    if session and session.run.running and not session.run.waits_for_person:
        with session.handle.edit() as run:
            run.waits_for_person = run.running
        # The next hook must load the run, to record that the wait is over.
        session.memory.keep(until=0)
        notify(f"{Path(run.home).name}: the agent is waiting for your answer")
        return {"terminalSequence": bell()} if bell() else {}
    return {}
