"""Stop: the agent's turn has ended. Judge it, then feed the next one or let go."""

from go_loop.engine.errors import Interrupted
from go_loop.engine.facts import Turn
from go_loop.engine.order import under_way
from go_loop.engine.plan import Step
from go_loop.engine.summaries import position
from go_loop.runs.iteration import finish_turn, message_for, next_turn
from go_loop.runs.waiting import Stop
from go_loop.session import answers
from go_loop.session.answers import Json
from go_loop.session.held import DISPLACED, Held, held_by, take_farewell


def handle(payload: Json) -> Json:
    lines: list[str] = []
    held = held_by(payload, lines)
    if not held:
        return answers.shown(DISPLACED * take_farewell(payload))
    if not held.run.running or held.obey_the_person():
        return answers.shown(held.farewell(agent_went_on=True))
    if _subagent_is_running(payload) or {"reload", "go-advise"} & set(held.typed()):
        held.memory.keep(turn="")  # the host, or the waiting command, begins the next turn
        return answers.shown("go-loop waits; this turn is not counted.")
    judged = under_way(held.run)
    try:
        step = _go_round(held, judged, held.stopper())
    except Interrupted:
        step = None
    if not step:
        return _ending(held, judged, lines)
    held.note_all_seen(used_tools=False)
    shown = "\n".join([*lines, *held.status_if_asked(), f"go-loop · {position(held.run, step)}"])
    return answers.refeed(message_for(held.run, step)) | answers.shown(shown)


def _subagent_is_running(payload: Json) -> bool:
    # A background shell is no reason to wait: a dev server never ends.
    tasks = payload.get("background_tasks") or []
    return any(
        t.get("type") == "subagent" and t.get("status") in ("running", "pending") for t in tasks
    )


def _go_round(held: Held, judged: Step | None, stop: Stop) -> Step | None:
    message = held.payload.get("last_assistant_message") or ""
    held.run.tree = str(held.place().root)
    if judged:
        turn = Turn(str(message), used_tools=held.memory.known.get("used_tools"))
        held.run = finish_turn(held.records, held.run, judged, turn, stop)
    held.run, step = next_turn(held.records, held.run, stop)
    return step


def _ending(held: Held, judged: Step | None, lines: list[str]) -> Json:
    from go_loop.runs.ending import once_review
    from go_loop.runs.notify import bell

    ending = held.farewell(agent_went_on=True)
    lines += once_review(held.run, judged.id if judged else "")
    ring = {"terminalSequence": bell()} if bell() and held.run.status != "cancelled" else {}
    return (
        answers.shown("\n".join([*(line for line in lines if line not in ending), ending])) | ring
    )
