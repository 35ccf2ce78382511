"""A loop that ends out of sight still ends its turn, and still tells the person."""

import pytest

from tests.support import project
from tests.support.hooks import Session, finish
from tests.support.project import PRD, do
from tests.support.sandbox import wait_for

TASK = "polish --completion-promise DONE"
ENDED = ".claude/go-loop.ended.local"


def next_prompt(session):
    session.turn += "+"
    return session.fire("UserPromptSubmit", prompt="continue")


@pytest.mark.long
def test_after_a_fatal_api_error_the_next_prompt_says_so_once(box, session):
    project.make(box, 1)
    session.go(PRD)
    session.fire("StopFailure", error="authentication_failed")
    told = next_prompt(session)
    assert ("To go on: /go --resume" in told.shown, "has stopped" in told.fed) == (True, True)
    assert next_prompt(session).raw == {}
    box.sh(do(1))
    assert "story 1 had not passed" in session.go(PRD).shown


@pytest.mark.long
@pytest.mark.parametrize("then", ["--resume", TASK + " --once"])
def test_a_session_whose_tree_is_taken_over_ends_its_turn(box, session, then):
    session.go(TASK)
    other = Session(box, "other")
    other.command("cancel-go")
    other.go(then)
    assert not other.tool().halts
    assert session.tool().halts
    assert (box.status()["status"], (box.project / ENDED).exists()) == ("running", False)


@pytest.mark.long
def test_a_cancel_reaches_a_subagent_and_the_turn_that_it_wakes(session):
    session.go(TASK)
    session.stop(background_tasks=[{"type": "subagent", "status": "running"}])
    session.command("cancel-go")
    assert session.tool(agent_id="helper").halts
    assert "has stopped" in next_prompt(session).fed


def test_status_after_a_broken_off_turn_does_not_say_running(session):
    session.go(TASK)
    session.turn = "after Esc"
    assert "go-loop paused" in session.command("go-status").shown


def test_status_shows_the_wait_after_an_outage(box, session):
    session.go(f"{TASK} --retry-wait 10m")
    waiting = session.launch("StopFailure", error="overloaded")
    wait_for(lambda: "trying again in" in box.cli("status").stdout)
    session.command("cancel-go")
    assert finish(waiting).raw == {}


def test_a_git_init_during_the_run_does_not_commit_the_state_file(box, session):
    session.go(TASK)
    box.commit()
    assert box.sh("git ls-files") == ""
