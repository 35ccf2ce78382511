"""Whatever reads an agent's words, a commit message or a check's output comes to an end."""

import signal
from contextlib import suppress

import pytest

from go_loop.backends.permission_words import denial_in_words
from go_loop.backends.permissions import Rules
from go_loop.backends.question import object_in
from go_loop.engine import stuck, tags
from go_loop.engine.attribution import namer
from go_loop.engine.errors import Refusal
from go_loop.engine.turn import Turn
from go_loop.evidence.review.answer import read_verdicts
from go_loop.session.agent_command import agent_arguments
from go_loop.store.state_file import parse
from go_loop.system.shell import plain
from tests.support.runs import run_of

PIECES = [
    *(
        "a",
        "1",
        "1 ",
        "1.",
        "1:",
        " ",
        "\n",
        "/",
        "'",
        '"',
        "\x1b[",
        "{",
        "---\n",
        "once I ",
        "not ",
    ),
    *("story #", "Story: ", "<promise>", "<note>a</note>", "<promise>DONE</promise> "),
]
RUN = run_of()
READERS = {
    "tags": lambda text: (
        tags.promised(f"{text}<promise>DONE</promise>", "DONE"),
        Turn(text).said("note"),
    ),
    "commit messages": namer(RUN.plan),
    "the stuck guard": lambda text: stuck.observe(RUN, RUN.steps["1"], Turn(), "", [text]),
    "denials": lambda text: denial_in_words("Bash", {"command": text}, Rules("", [], [], [])),
    "a review": lambda text: read_verdicts(object_in(text), ["a"], bool),
    "the state file": lambda text: parse(f"{text}!"),
    "terminal codes": lambda text: plain(text.encode()),
    "/go-agent": lambda text: agent_arguments(f"start {text}"),
}


@pytest.mark.parametrize("reader", READERS)
def test_long_and_repetitive_text(reader):
    def give_up(*_):
        pytest.fail(f"it hangs on {piece!r} repeated")

    previous = signal.signal(signal.SIGVTALRM, give_up)
    try:
        for piece in PIECES:
            signal.setitimer(signal.ITIMER_VIRTUAL, 5)
            with suppress(Refusal):
                READERS[reader](piece * (60_000 // len(piece)))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
