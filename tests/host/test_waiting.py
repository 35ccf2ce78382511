"""What a session of the real Claude Code waits for: commands, teammates and the person."""

import pytest

from tests.support.model import bash, call, say
from tests.support.sandbox import wait_for

GO = "/go polish --completion-promise DONE"
DONE = say("<promise>DONE</promise>")
BUILD = bash("while [ ! -e ~/release ]; do sleep 0.1; done", run_in_background=True)


def done_once_built(request):
    return DONE if "completed (exit code 0)" in request.whole else say("Waiting.")


def test_a_background_build_is_waited_for(box, host):
    host.model.script += [BUILD]
    host.model.otherwise = done_once_built
    host.open_terminal()
    host.type(f"{GO} --retry-wait 0.1")
    wait_for(lambda: "still running" in host.model.told(-1) if host.model.requests else False)
    (box.home / "release").touch()
    host.wait_to_see("go-loop complete · 1 iteration")


@pytest.mark.long
def test_a_background_build_is_waited_for_in_print_mode(box, host):
    host.model.otherwise = done_once_built
    shown = host.send(f"{GO} --retry-wait 100", bash("sleep 5", run_in_background=True))
    assert box.status()["status"] == "complete", shown[-2000:]


@pytest.mark.long
def test_a_server_does_not_end_the_loop_in_print_mode(box, host):
    stop_server = bash("touch ~/release")
    script = [BUILD, say("It is up."), bash("touch work"), say("More."), stop_server, DONE]
    shown = host.send(f"{GO} --retry-wait 0.5", *script)
    assert box.status()["status"] == "complete", shown[-2000:]


@pytest.mark.long
def test_a_promise_is_judged_as_soon_as_the_teammate_has_finished(box, host):
    def reply(request):
        if "go-loop ·" in request.whole:
            return DONE
        wait_for((box.home / "release").exists)
        return say("Found it.")

    box.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    host.model.script += [call("Agent", description="Look", prompt="Look around", name="scout")]
    host.model.otherwise = reply
    host.open_terminal()
    host.type(GO)
    host.wait_to_see("waiting for teammates")
    (box.home / "release").touch()
    host.wait_to_see("go-loop complete · 1 iteration")


@pytest.mark.long
def test_a_permission_prompt_notifies_the_person_and_shows_in_status(box, host):
    def note_status(_):
        while_working.append(box.status()["waits_for_person"])
        return DONE

    while_working = []
    box.env["GO_LOOP_NO_NOTIFY"] = "0"
    box.program("notify-send", '#!/bin/sh\necho "$@" >>~/notified')
    host.flags[-1] = "Read"
    host.model.script += [bash("touch work"), note_status]
    host.open_terminal()
    host.type(GO)
    wait_for((box.home / "notified").exists)
    assert "waiting for your answer" in box.cli("status").stdout
    host.press("Enter")
    host.wait_to_see("go-loop complete")
    assert while_working == [False]
