"""What only a person at the real terminal can do: type during a turn, press Esc, compact."""

import pytest

from tests.support.model import Failure, bash, call, say
from tests.support.sandbox import is_running, wait_for

GO = "/go polish --completion-promise DONE"
DONE = say("<promise>DONE</promise>")
HOLD = "echo $$ >~/pid; while [ ! -e ~/release ]; do sleep 0.1; done"


def transcript(box):
    return "".join(path.read_text() for path in box.home.glob(".claude/projects/*/*.jsonl"))


def is_queued(box, text):
    return f'"content":"{text}"' in transcript(box)


def test_a_typed_cancel_lands_within_one_tool_call(box, host):
    host.model.script += [say("Hm."), bash(HOLD), bash("touch late")]
    host.open_terminal()
    host.type(GO)
    box.pid_in("pid")
    host.type("/cancel-go")
    wait_for(lambda: is_queued(box, "/cancel-go") or is_queued(box, "/go-loop:cancel-go"))
    (box.home / "release").touch()
    host.wait_to_see("The last one")
    assert (len(host.model.requests), box.status()["status"]) == (2, "cancelled")


@pytest.mark.long
def test_a_typed_pause_and_escape_each_end_a_long_check(box, host):
    host.model.script += [bash("touch hang"), DONE, DONE]
    host.open_terminal()
    host.type(f"{GO} --verify 'test ! -e hang || {{ {HOLD}; }}'")
    pid = box.pid_in("pid")
    host.type("/go-pause")
    wait_for(lambda: box.status()["status"] == "paused" and not is_running(pid))
    host.wait_to_see("To go on")
    (box.home / "pid").unlink()
    host.type("/go --resume")
    pid = box.pid_in("pid")
    host.press("Escape")
    wait_for(lambda: box.status()["status"] == "paused" and not is_running(pid))
    assert len(host.model.requests) == 3


@pytest.mark.long
def test_a_message_steers_and_escape_pauses(box, host):
    host.model.script += [bash(HOLD), say("Hm."), bash("echo $$ >~/second; sleep 60"), say("Noon.")]
    host.open_terminal()
    host.type(GO)
    box.pid_in("pid")
    host.type("use tabs please")
    wait_for(lambda: is_queued(box, "use tabs please"))
    (box.home / "release").touch()
    box.pid_in("second")
    assert "use tabs please" in host.model.told(1)
    host.press("Escape")
    host.wait_to_see("Interrupted")
    host.type("what time is it?")
    host.wait_to_see("Noon.")
    assert "To go on: /go --resume" in host.screen()
    assert (len(host.model.requests), box.status()["status"]) == (4, "paused")


@pytest.mark.long
def test_a_rate_limit_is_waited_out_at_no_cost_in_iterations(box, host):
    host.model.script += [Failure(429, "rate_limit_error"), say("Hm."), DONE]
    host.open_terminal()
    host.type(f"{GO} --retry-wait 1")
    host.wait_to_see("go-loop complete · 2 iterations")
    assert "The API should be back" in host.model.told(1)


@pytest.mark.long
def test_compaction_restates_the_task_and_clear_leaves_it_resumable(box, host):
    host.model.script += [bash("echo $$ >~/pid; sleep 60"), say("<summary>Nothing.</summary>")]
    host.open_terminal()
    host.type(GO)
    box.pid_in("pid")
    host.press("Escape")
    host.wait_to_see("Interrupted")
    host.type("/compact")
    host.wait_to_see("Compacted")
    wait_for(lambda: "iteration 1/50" in transcript(box).partition("compact_boundary")[2])
    host.type("/clear")
    wait_for(lambda: box.status()["status"] == "interrupted")
    host.model.script[:] = [DONE]
    host.type("/go --resume")
    host.wait_to_see("go-loop complete · 2 iterations")


@pytest.mark.long
def test_a_background_subagent_parks_the_turn_and_the_host_wakes_it(box, host):
    def reply(request):
        if "/go" not in request.whole:
            wait_for((box.home / "release").exists)
            return say("Found it.")
        return DONE if "Found it" in request.whole else say("Waiting.")

    helper = call("Agent", description="Look", prompt="Look around", run_in_background=True)
    host.model.script, host.model.otherwise = [helper], reply
    host.open_terminal()
    host.type(GO)
    host.wait_to_see("this turn is not counted")
    (box.home / "release").touch()
    host.wait_to_see("go-loop complete · 1 iteration")
