"""The hooks' way in, and their one error boundary."""

import json
import sys
from importlib import import_module

WAKE_STATUS = 75  # the launcher turns this, and nothing else, into the host's "wake the model"


def wake_model(text: str) -> None:
    print(text, file=sys.stderr)
    sys.exit(WAKE_STATUS)


def main(event: str) -> None:
    """Each event has a module of its name, loaded only when the event comes."""
    try:
        payload = json.loads(sys.stdin.buffer.read())
        answer = import_module(f"go_loop.session.events.{event}").handle(payload)
    except Exception as error:
        from go_loop.store.failures import explain

        text = f"go-loop: {explain(error)}"
        # With no decision in the answer the turn may end, so our failure traps nobody.
        answer = (
            {"continue": False, "stopReason": text}
            if event == "command"
            else {"systemMessage": text}
        )
    if answer:
        sys.stdout.write(json.dumps(answer))
