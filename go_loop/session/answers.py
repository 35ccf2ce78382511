"""The JSON that Claude Code takes from a hook."""

from go_loop.engine.text import printable

TYPE_CHECKING = False  # Importing typing would slow down the hook that follows each tool call.
if TYPE_CHECKING:
    from typing import Any

Json = dict[str, "Any"]
CONTEXT_LIMIT = 9_800  # the host cuts context at 10,000 UTF-16 units


def _fits(text: str) -> bool:
    return len(text.encode("utf-16-le", "replace")) // 2 <= CONTEXT_LIMIT


def shown(text: str) -> Json:
    return {"systemMessage": printable(text)} if text else {}


def halted(text: str) -> Json:
    """Ends the turn or the command, with no further model call."""
    return {"continue": False, "stopReason": printable(text)}


def halted_in_private(text: str) -> Json:
    """Ends a command. Unlike with `halted`, the model does not get the text with a later prompt."""
    return {"decision": "block", "reason": printable(text)}


def context(event: str, text: str, whole_in: object = "") -> Json:
    """Text for the model. If it is too long, its middle is replaced by a pointer to the whole."""
    ends = CONTEXT_LIMIT // 2 - 300
    whole = text
    while not _fits(text):
        pointer = f"[Cut for length. Before you start, read the whole task in {whole_in}]"
        text = f"{whole[:ends]}\n\n{pointer}\n\n{whole[-ends:]}"
        ends = ends * 3 // 4
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def refeed(text: str) -> Json:
    """Hand the model its next turn.

    A long text goes as a "block" decision, which the model gets twice but which is never cut.
    """
    return context("Stop", text) if _fits(text) else {"decision": "block", "reason": text}
