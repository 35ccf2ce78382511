"""What a driver knows of the agent's turn."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from go_loop.engine import tags
from go_loop.engine.text import one_line

MAX_TAG_CHARACTERS = 2000
MOST_CAUSE_CHARACTERS = 500

FailureKind = Literal[
    "outage",  # The API is busy or out of reach, and waiting helps.
    "needs_person",  # Such as a failed login.
    "refused",  # Over what this turn asked or wrote: a refusal, a content filter, a size limit.
    "crash",  # Any other failure of the program or the API.
]


class Failure(NamedTuple):
    """What cut a turn short. `turn_ending.py` decides what follows from it."""

    kind: FailureKind
    cause: str
    after_work: bool = False  # The model had already replied in this turn, which costs money.
    resets_at: float = 0  # When a usage limit ends, if the API said so.
    had_answer: bool = True  # False if the API could not even be connected to.


class Turn(NamedTuple):
    message: str = ""
    used_tools: bool | None = None  # None where the driver cannot see tool calls.
    denied: Sequence[str] = ()  # Each with the flag that would allow it.
    counted: bool = True  # False when the work on disk is checked with no turn before it.
    # Earlier final messages of this turn, after which a hook or a notice made the agent go on.
    earlier: Sequence[str] = ()
    failure: Failure | None = None

    def contents(self, tag: str) -> list[str]:
        return [text for each in (*self.earlier, self.message) for text in tags.contents(each, tag)]

    def said(self, tag: str) -> str:
        return one_line(" ".join(self.contents(tag)))[:MAX_TAG_CHARACTERS]

    def promised(self, promise: str) -> bool:
        return any(tags.promised(each, promise) for each in (*self.earlier, self.message))
