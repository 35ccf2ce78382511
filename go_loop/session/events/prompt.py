"""UserPromptSubmit: a message within the loop's turn steers it; one after Esc pauses it."""

from go_loop.engine.messages import STOPPED
from go_loop.session import answers, transcript
from go_loop.session.answers import Json
from go_loop.session.session_run import DISPLACED, command_in, run_of_session, take_end_notice


def handle(payload: Json) -> Json:
    session = run_of_session(payload)
    prompt = str(payload.get("prompt", ""))
    if not session:
        return _stopped(DISPLACED) if take_end_notice(payload) else {}
    turn = session.memory.known.get("turn")
    this_turn = payload.get("prompt_id")
    if command_in(prompt):
        return {}
    if not session.run.running:  # Within the loop's turn, the next hook will end the turn.
        return _stopped(session.ending_summary()) if turn != this_turn else {}
    broken_off = session.is_another_turn()
    if broken_off is None:
        broken_off = turn != "" and transcript.was_interrupted(payload.get("transcript_path"))
    if not broken_off:
        session.memory.keep(turn=this_turn, timer=None)
        return {}
    session.end("paused", "you interrupted it")
    return _stopped(session.ending_summary())


def _stopped(text: str) -> Json:
    return answers.shown(text) | answers.context("UserPromptSubmit", STOPPED)
