"""UserPromptSubmit: a message within the loop's turn steers it; one after Esc pauses it."""

from go_loop.engine.messages import PAUSED
from go_loop.session import answers, transcript
from go_loop.session.answers import Json
from go_loop.session.held import command_in, held_by


def handle(payload: Json) -> Json:
    held, prompt = held_by(payload), str(payload.get("prompt", ""))
    if not held:
        return {}
    turn, this_turn = held.memory.known.get("turn"), payload.get("prompt_id")
    if not held.run.running:
        if turn != this_turn:  # the loop's turn is over, so there is none to end
            held.farewell()
        return {}
    if command_in(prompt):
        return {}
    broken_off = held.is_another_turn()
    if broken_off is None:
        broken_off = turn != "" and transcript.was_interrupted(payload.get("transcript_path"))
    if not broken_off:
        held.memory.keep(turn=this_turn)
        return {}
    held.pause_as_interrupted()
    return answers.shown(held.farewell()) | answers.context("UserPromptSubmit", PAUSED)
