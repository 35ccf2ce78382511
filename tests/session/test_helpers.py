"""Turns that end while a workflow, a teammate or a background command is at work."""

import pytest

from go_loop.session.background import MOST_WAITS_FOR_A_COMMAND, MOST_WAITS_IN_AN_ITERATION
from tests.support import project
from tests.support.hooks import finish
from tests.support.project import PRD

DONE = "<promise>DONE</promise>"
GO = "polish --completion-promise DONE --retry-wait 0.01"


def running(kind, name="1"):
    return [{"id": name, "type": kind, "status": "running"}]


@pytest.mark.parametrize("kind", ["workflow", "teammate"])
def test_the_turn_is_not_counted(box, session, kind):
    session.go(GO)
    for _ in range(4):
        assert "not counted" in session.stop(background_tasks=running(kind)).shown
    assert (box.status()["status"], box.status()["iteration"]) == ("running", 1)


@pytest.mark.long
def test_an_idle_teammate_is_not_waited_for_for_ever(session):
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


def test_a_promise_waits_only_while_a_teammate_is_at_work(box, session):
    session.go(GO)
    session.fire("SubagentStart", agent_id="scout")
    assert "not counted" in session.stop(DONE, background_tasks=running("teammate")).shown
    session.fire("SubagentStop", agent_id="scout")
    session.stop(DONE, background_tasks=running("teammate"))
    assert box.status()["status"] == "complete"


def test_a_server_holds_up_one_turn_and_no_work_after_it(box, session):
    server = {"background_tasks": running("shell")}
    session.go(GO)
    assert "waiting for a background command" in session.stop(**server).shown
    timer = session.launch("timer", **server)
    assert timer.wait(60) == 2
    assert b"still running" in timer.stderr.read()
    session.tool("touch work")
    assert "iteration 2" in session.stop(**server).fed
    assert session.fire("timer", **server).raw == {}
    session.stop(DONE, **server)
    assert box.status()["status"] == "complete"


@pytest.mark.long
def test_an_agent_that_only_looks_at_a_command_waits_within_a_bound(session):
    session.go(GO)
    for _ in range(MOST_WAITS_FOR_A_COMMAND):
        session.tool()
        assert "not counted" in session.stop(background_tasks=running("shell")).shown
    assert "iteration 2" in session.stop(background_tasks=running("shell")).fed


@pytest.mark.long
def test_ever_new_commands_do_not_outlast_the_iterations(box, session):
    session.go(f"{GO} --max-iterations 1")
    for number in range(MOST_WAITS_IN_AN_ITERATION + 1):
        session.stop(background_tasks=running("shell", str(number)))
    assert box.status()["status"] == "out_of_budget"


@pytest.mark.long
def test_a_story_is_judged_beside_a_server_and_its_next_does_not_wait_for_it(box, session):
    project.make(box, 2)
    session.go(PRD)
    session.tool(project.do(1))
    assert "story 2/2" in session.stop(background_tasks=running("shell")).fed
    session.tool("touch half")
    assert "iteration 3" in session.stop(background_tasks=running("shell")).fed


@pytest.mark.long
def test_a_goal_is_checked_again_during_a_wait(box, session):
    criterion = '{kind = "shell_exit_zero", cmd = "test -e ~/up"}'
    box.write("goal.toml", f'description = "Serve"\nsuccess_criteria = [{criterion}]')
    server = {"background_tasks": running("shell")}
    session.go("goal.toml")
    session.tool()
    assert "iteration 2" in session.stop(**server).fed
    assert "not counted" in session.stop(**server).shown
    (box.home / "up").touch()
    session.stop(**server)
    assert box.status()["status"] == "complete"


@pytest.mark.long
def test_a_wait_ends_with_the_time(box, session):
    server = {"background_tasks": running("shell")}
    session.go("polish --completion-promise DONE --max-minutes 0.08")
    assert "not counted" in session.stop(**server).shown
    finish(session.launch("timer", **server))
    assert box.status()["status"] == "out_of_budget"


@pytest.mark.long
def test_a_cancel_ends_the_timer(session):
    server = {"background_tasks": running("shell")}
    session.go("polish --completion-promise DONE")
    session.stop(**server)
    timer = session.launch("timer", **server)
    session.command("cancel-go")
    assert timer.wait(30) == 0
