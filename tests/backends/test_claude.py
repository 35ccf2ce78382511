import json
import time

import pytest

from go_loop.backends import claude_events
from go_loop.backends.claude_events import Stream
from go_loop.backends.permission_words import denial_in_words
from go_loop.backends.permissions import Rules


def stream_of(*events):
    stream = Stream(print)
    for event in events:
        stream.read(json.dumps(event).encode())
    return stream


@pytest.mark.parametrize(
    "error",
    ["cloud_credential_error", "account_on_hold", "verification_required", "model_not_found"],
)
def test_what_only_a_person_can_mend_is_not_retried(error):
    result = {"type": "result", "is_error": True, "terminal_reason": "api_error"}
    stream = stream_of({"type": "assistant", "error": error}, result)
    assert stream.failure("").kind == "needs_person"
    assert "Log in" not in stream.failure("").cause


def test_a_host_that_gives_its_result_and_does_not_exit_is_over_after_a_grace(monkeypatch):
    stream, later = stream_of({"type": "result"}), time.monotonic() + claude_events.LINGER_SECONDS
    assert not stream.is_over()
    monkeypatch.setattr(time, "monotonic", lambda: later + 1)
    assert stream.is_over()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("npm test; echo $?", "asks about a shell variable or substitution, whatever is allowed"),
        ("frob all 2>&1 | tail -5", "(--allow 'Bash(frob all *)')"),
    ],
)
def test_a_denial_names_its_true_cause(command, cause):
    assert cause in denial_in_words(
        "Bash", {"command": command}, Rules("", ["Bash(npm test *)"], [], [])
    )
