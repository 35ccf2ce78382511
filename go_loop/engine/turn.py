"""What a driver knows of the agent's turn."""

from collections.abc import Sequence
from typing import NamedTuple

from go_loop.engine import tags
from go_loop.engine.text import one_line

MAX_TAG_CHARACTERS = 2000


class Turn(NamedTuple):
    message: str = ""
    used_tools: bool | None = None  # None where the driver cannot see tool calls.
    denied: Sequence[str] = ()  # Each with the flag that would allow it.
    counted: bool = True  # False when the work on disk is checked with no turn before it.
    # Earlier final messages of this turn, after which a hook or a notice made the agent go on.
    earlier: Sequence[str] = ()

    def contents(self, tag: str) -> list[str]:
        return [text for each in (*self.earlier, self.message) for text in tags.contents(each, tag)]

    def said(self, tag: str) -> str:
        return one_line(" ".join(self.contents(tag)))[:MAX_TAG_CHARACTERS]

    def promised(self, promise: str) -> bool:
        return any(tags.promised(each, promise) for each in (*self.earlier, self.message))


class ApiError(NamedTuple):
    """The model could not be reached, so the turn did not happen or did not finish."""

    cause: str
    is_temporary: bool
    resets_at: float = 0  # When a usage limit ends, if the API said so.
    had_answer: bool = True  # False if the API could not even be connected to.
