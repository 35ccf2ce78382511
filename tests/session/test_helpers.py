"""Turns that end while a workflow or a teammate is at work."""

import json

import pytest

from tests.support.hooks import COMMANDS
from tests.support.sandbox import REPO

GO = "polish --completion-promise DONE --retry-wait 0.01"


def running(kind):
    return [{"id": "1", "type": kind, "status": "running"}]


@pytest.mark.parametrize("kind", ["workflow", "teammate"])
def test_the_turn_is_not_counted(box, session, kind):
    session.go(GO)
    for _ in range(4):
        assert "not counted" in session.stop(background_tasks=running(kind)).shown
    assert (box.status()["status"], box.status()["iteration"]) == ("running", 1)


def test_an_idle_teammate_is_not_waited_for_for_ever(session, monkeypatch):
    hooks = json.loads((REPO / "hooks/hooks.json").read_text())["hooks"]
    monkeypatch.setitem(COMMANDS, "timer", hooks["Stop"][0]["hooks"][1]["command"])
    tasks = {"background_tasks": running("teammate")}
    session.go(GO)
    assert session.fire("timer").raw == {}
    session.stop(**tasks)
    timer = session.launch("timer", **tasks)
    assert (timer.wait(60), b"idle" in timer.stderr.read()) == (2, True)
    assert "iteration 2" in session.stop(**tasks).fed
    session.tool()
    assert "iteration 3" in session.stop(**tasks).fed
    session.fire("PostToolUse", tool_name="SendMessage")
    assert "not counted" in session.stop(**tasks).shown
