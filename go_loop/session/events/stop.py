"""Stop: the agent's turn has ended. Judge it, then start the next one or let the session stop."""

import time

from go_loop.engine.errors import Interrupted
from go_loop.engine.order import under_way
from go_loop.engine.plan import Step
from go_loop.engine.position import position
from go_loop.engine.turn import Turn
from go_loop.runs.loop.iteration import message_for, next_turn
from go_loop.session import answers
from go_loop.session.answers import Json
from go_loop.session.background import Wait, may_need_timer, sign_of_decision, wait_after
from go_loop.session.memory import background_tasks
from go_loop.session.session_run import (
    DISPLACED,
    STEERING,
    SessionRun,
    run_of_session,
    take_end_notice,
)
from go_loop.system.stopping import Stop


def handle(payload: Json) -> Json:
    lines: list[str] = []
    session = run_of_session(payload, lines)
    if not session:
        return answers.shown(DISPLACED if take_end_notice(payload) else "")
    try:
        return _end_turn(session, lines)
    finally:
        if session.run.running and may_need_timer(payload):
            sign_of_decision(session).touch()


def _end_turn(session: SessionRun, lines: list[str]) -> Json:
    if not session.run.running or session.obey_the_person():
        return answers.shown(session.ending_summary(agent_went_on=True))
    session.note_answer()
    if {"reload", "go-advise"} & set(session.typed()):
        return _let_wait(session, Wait("your command"))
    if background_tasks(session.payload, "subagent", "workflow"):
        return _let_wait(session, Wait("a subagent or a workflow"))
    session.memory.keep(timer=None)
    session.catch_up()
    judged = under_way(session.run)
    knows_story = judged is not None and not session.run.steps[judged.id].turns.outdated
    stop = session.stopper()
    try:
        if judged and (wait := _judge_or_wait(session, judged, stop)):
            return _let_wait(session, wait)
        if session.run.running and STEERING & set(session.typed()):
            session.memory.keep(turn="")  # The waiting command begins the next turn.
            return answers.shown("\n".join(lines))
        step = next_turn(session.handle, stop)
    except Interrupted:
        session.record_why_stopped()
        step = None
    if not step:
        return _ending(session, judged, lines)
    session.note_all_seen(used_tools=False)
    session.memory.keep(waits=0, used_tools_before_wait=False)
    shown = "\n".join(
        [*lines, *session.status_if_asked(), f"go-loop · {position(session.run, step)}"]
    )
    # If compaction drops the story, SessionStart gives it again.
    has_story = knows_story and judged == step
    message = message_for(session.run, step, has_story=has_story)
    return answers.refeed(message) | answers.shown(shown)


def _judge_or_wait(session: SessionRun, step: Step, stop: Stop) -> Wait | None:
    known = session.memory.known
    used_tools = known.get("used_tools_before_wait") or known.get("used_tools")
    turn = Turn(str(session.payload.get("last_assistant_message") or ""), used_tools)
    wait = wait_after(session, step, turn, stop)
    if not wait:
        session.judge_turn(step, turn, stop)
    elif wait.has_claim:
        session.judge_turn(step, turn._replace(counted=False), stop)
        if not session.run.running or session.run.steps[step.id].status != "active":
            return None
    return wait


def _let_wait(session: SessionRun, wait: Wait) -> Json:
    """Let the turn end. The host, the waiting command or our timer begins the next."""
    memory = session.memory
    timer = None
    if wait.seconds:
        timer = {"set_at": time.time(), "seconds": wait.seconds, "text": wait.wake_with}
    if memory.known.get("used_tools"):
        memory.keep(used_tools_before_wait=True, used_tools=False)
    memory.keep(turn="", timer=timer)
    return answers.shown(f"go-loop is waiting for {wait.what}; this turn is not counted.")


def _ending(session: SessionRun, judged: Step | None, lines: list[str]) -> Json:
    from go_loop.runs.lifecycle.finish import once_summary
    from go_loop.system.notify import bell

    ending = session.ending_summary(agent_went_on=True)
    lines += once_summary(session.run, judged.id if judged else "")
    ring = {"terminalSequence": bell()} if bell() and session.run.status != "cancelled" else {}
    return (
        answers.shown("\n".join([*(line for line in lines if line not in ending), ending])) | ring
    )
