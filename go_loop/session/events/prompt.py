"""UserPromptSubmit: a message within the loop's turn steers it; one after Esc pauses it."""

from go_loop.engine.messages import STOPPED
from go_loop.session import answers, transcript
from go_loop.session.answers import Json
from go_loop.session.held import DISPLACED, command_in, held_by, take_farewell


def handle(payload: Json) -> Json:
    held, prompt = held_by(payload), str(payload.get("prompt", ""))
    if not held:
        return _stopped(DISPLACED) if take_farewell(payload) else {}
    turn, this_turn = held.memory.known.get("turn"), payload.get("prompt_id")
    if command_in(prompt):
        return {}
    if not held.run.running:  # within the loop's turn, its next hook ends that
        return _stopped(held.farewell()) if turn != this_turn else {}
    broken_off = held.is_another_turn()
    if broken_off is None:
        broken_off = turn != "" and transcript.was_interrupted(payload.get("transcript_path"))
    if not broken_off:
        held.memory.keep(turn=this_turn)
        return {}
    held.pause_as_interrupted()
    return _stopped(held.farewell())


def _stopped(text: str) -> Json:
    return answers.shown(text) | answers.context("UserPromptSubmit", STOPPED)
