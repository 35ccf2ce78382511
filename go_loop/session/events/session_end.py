"""SessionEnd: `/clear` ends the run; after an exit, `claude --resume` may still take it up."""

from go_loop.session.answers import Json
from go_loop.session.session_run import run_of_session, take_end_notice


def handle(payload: Json) -> Json:
    session = run_of_session(payload)
    if not session:
        take_end_notice(payload)
        return {}
    if not session.run.running:
        session.ending_summary()
    elif payload.get("reason") == "clear":
        session.end("interrupted", "the conversation was cleared")
    else:
        with session.handle.edit() as run:
            run.holder.gone = run.running
    return {}
