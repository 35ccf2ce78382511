"""The entry point of all hooks, and the one place that catches their errors."""

import json
import sys
from importlib import import_module

from go_loop.git.environment import forget_callers_repository

WAKE_STATUS = 75  # The launcher turns only this exit status into Claude Code's "wake the model".


def wake_model(text: str) -> None:
    print(text, file=sys.stderr)
    sys.exit(WAKE_STATUS)


def main(event: str) -> None:
    """Each event has a module of its name, loaded only when the event comes."""
    forget_callers_repository()
    try:
        payload = json.loads(sys.stdin.buffer.read())
        answer = import_module(f"go_loop.session.events.{event}").handle(payload)
    except Exception as error:
        from go_loop.store.failures import explain

        text = f"go-loop: {explain(error)}"
        # An answer with no decision lets the turn end, so a bug here cannot trap the person.
        answer = (
            {"continue": False, "stopReason": text}
            if event == "command"
            else {"systemMessage": text}
        )
    if answer:
        sys.stdout.write(json.dumps(answer))
