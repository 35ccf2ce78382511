"""SessionEnd: `/clear` ends the run; after an exit, `claude --resume` may still take it up."""

from go_loop.runs.transaction import edit, end_run
from go_loop.session.answers import Json
from go_loop.session.held import held_by, take_farewell


def handle(payload: Json) -> Json:
    held = held_by(payload)
    if not held:
        take_farewell(payload)
        return {}
    if not held.run.running:
        held.farewell()
    elif payload.get("reason") == "clear":
        end_run(held.records, held.run, "interrupted", "the conversation was cleared")
    else:
        with edit(held.records, held.run.id) as run:
            run.holder.gone = run.running
    return {}
