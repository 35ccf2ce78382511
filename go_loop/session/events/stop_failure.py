"""StopFailure: the API ended the turn. Close it in the background, then wake the model."""

import re

from go_loop.backends.claude_failures import api_failure
from go_loop.engine.errors import Interrupted
from go_loop.engine.messages import WAKE_UP
from go_loop.engine.order import under_way
from go_loop.engine.plan import Step
from go_loop.engine.text import one_line, shortened
from go_loop.engine.turn import MOST_CAUSE_CHARACTERS, Failure, Turn
from go_loop.engine.turn_ending import is_judged
from go_loop.runs.lifecycle.finish import finish
from go_loop.runs.loop.closing import close_turn
from go_loop.runs.loop.iteration import message_for, next_turn
from go_loop.runs.loop.waiting import watcher
from go_loop.session import transcript
from go_loop.session.answers import Json
from go_loop.session.hook import wake_model
from go_loop.session.memory import Memory
from go_loop.session.session_run import SessionRun, run_of_session
from go_loop.store import end_notice
from go_loop.system.stopping import Stop, wait

_STATUS = re.compile(r"API Error: (\d{3})\b")  # The hook has it in no field of its own.
_ENDED_BY_THE_PERSON = ("cancelled", "paused", "interrupted")


def handle(payload: Json) -> Json:
    session = run_of_session(payload)
    # A subagent's failure is reported to the agent, whose turn goes on.
    if not session or not session.run.running or payload.get("agent_id"):
        return {}
    session.memory.keep(turn="")

    def person_went_on() -> bool:
        return Memory(session.handle.folder).known.get("turn") != ""

    try:
        message = _go_round(session, watcher(session.handle, person_went_on))
    except Interrupted:
        session.handle.end_if_due()
        message = None
    if message:
        wake_model(message)
    run = finish(session.handle)
    is_news = message is not None or run.status not in _ENDED_BY_THE_PERSON
    if run.holder == session.handle.holder and not run.running and is_news:
        # Claude Code shows no output of this hook, so the next hook tells the person.
        end_notice.leave(run)
    return {}


def _go_round(session: SessionRun, stop: Stop) -> str:
    """What to wake the model with. Empty if the run is over."""
    session.catch_up()
    failed = under_way(session.run)
    seconds = 0.0
    was_judged = False
    if failed:
        failure = _failure_of(session, failed)
        turn = Turn(failure=failure)
        was_judged = is_judged(failure)
        seconds = close_turn(
            session.handle, failed, turn, lambda: session.judge_turn(failed, turn, stop)
        )
    # The next turn begins before the wait, since the person may end the wait by typing.
    step = next_turn(session.handle, stop)
    if not step:
        return ""
    Memory(session.handle.folder).keep(used_tools=False)
    wait(seconds, stop)
    has_story = failed is not None and failed.id == step.id
    if has_story and not was_judged:
        return WAKE_UP
    return message_for(session.run, step, has_story=has_story)


def _failure_of(session: SessionRun, step: Step) -> Failure:
    error = str(session.payload.get("error", "unknown"))
    words = one_line(str(session.payload.get("last_assistant_message") or error))
    status = _STATUS.search(words)
    cause = shortened(words, MOST_CAUSE_CHARACTERS)
    failure = api_failure(error, int(status[1]) if status else 0, cause)
    began = session.run.steps[step.id].turns.began
    has_replied = transcript.has_reply_since(session.payload.get("transcript_path"), began)
    return failure._replace(after_work=has_replied or bool(session.memory.known.get("used_tools")))
