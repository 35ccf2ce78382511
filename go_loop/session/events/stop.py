"""Stop: the agent's turn has ended. Judge it, then start the next one or let the session stop."""

from go_loop.engine.errors import Interrupted
from go_loop.engine.order import under_way
from go_loop.engine.plan import Step
from go_loop.engine.summaries import position
from go_loop.engine.turn import Turn
from go_loop.runs.loop.iteration import message_for, next_turn
from go_loop.session import answers
from go_loop.session.answers import Json
from go_loop.session.memory import background_tasks
from go_loop.session.session_run import DISPLACED, SessionRun, run_of_session, take_end_notice
from go_loop.system.stopping import Stop


def handle(payload: Json) -> Json:
    lines: list[str] = []
    session = run_of_session(payload, lines)
    if not session:
        return answers.shown(DISPLACED if take_end_notice(payload) else "")
    if not session.run.running or session.obey_the_person():
        return answers.shown(session.ending_summary(agent_went_on=True))
    if _waits_for_helpers(session) or {"reload", "go-advise"} & set(session.typed()):
        session.memory.keep(turn="")  # the host, or the waiting command, begins the next turn
        return answers.shown("go-loop is waiting; this turn is not counted.")
    session.catch_up()
    judged = under_way(session.run)
    try:
        step = _go_round(session, judged, session.stopper())
    except Interrupted:
        session.record_why_stopped()
        step = None
    if not step:
        return _ending(session, judged, lines)
    session.note_all_seen(used_tools=False)
    shown = "\n".join(
        [*lines, *session.status_if_asked(), f"go-loop · {position(session.run, step)}"]
    )
    # If compaction drops the story, SessionStart gives it again.
    has_story = judged is not None and judged.id == step.id
    message = message_for(session.run, step, has_story=has_story)
    return answers.refeed(message) | answers.shown(shown)


def _waits_for_helpers(session: SessionRun) -> bool:
    """Whether subagents, workflows or teammates are still at work.

    A background shell does not count, since a server never ends.
    """
    if background_tasks(session.payload, "subagent", "workflow"):
        return True
    if not background_tasks(session.payload, "teammate"):
        return False
    state, used_tools = (session.memory.known.get(key) for key in ("teammates", "used_tools"))
    # Once they were found idle, a turn counts again as long as the agent does the work itself.
    counts = state == "woken" or (state == "idle" and bool(used_tools))
    session.memory.keep(teammates="idle" if counts else "awaited")
    return not counts


def _go_round(session: SessionRun, judged: Step | None, stop: Stop) -> Step | None:
    message = session.payload.get("last_assistant_message") or ""
    if judged:
        turn = Turn(str(message), used_tools=session.memory.known.get("used_tools"))
        session.judge_turn(judged, turn, stop)
    return next_turn(session.handle, stop)


def _ending(session: SessionRun, judged: Step | None, lines: list[str]) -> Json:
    from go_loop.runs.lifecycle.finish import once_summary
    from go_loop.system.notify import bell

    ending = session.ending_summary(agent_went_on=True)
    lines += once_summary(session.run, judged.id if judged else "")
    ring = {"terminalSequence": bell()} if bell() and session.run.status != "cancelled" else {}
    return (
        answers.shown("\n".join([*(line for line in lines if line not in ending), ending])) | ring
    )
