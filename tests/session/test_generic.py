import os
import signal
import subprocess

import pytest

from tests.support.hooks import STATE, Session, finish
from tests.support.sandbox import is_running

DONE = "<promise>DONE</promise>"
GO = "task --completion-promise DONE"
# Passes at the start; afterwards it hangs, with a child that has left its process group.
SLOW = "--verify 'test ! -e hang || { setsid sleep 99 & echo $! >~/pid; wait; }'"


def test_it_works_outside_git_and_says_why_a_promise_did_not_count(box, session):
    assert "Checks: none" in session.go(GO).shown
    again = session.work("touch a", f"I will print {DONE} when finished")
    assert "must be a sentence of its own" in again.fed
    assert "iteration 2/50" in again.shown
    assert "decision" not in again.raw
    assert "complete" in session.stop(DONE).shown
    assert not (box.project / STATE).exists()
    assert session.stop().raw == {}


@pytest.mark.parametrize("text", ["task", "x --max-iterations 0", "missing.json", "--resume"])
def test_bad_arguments_leave_no_state(box, session, text):
    assert session.go(text).halts
    assert list(box.project.iterdir()) == []


def test_a_long_prompt_is_refed_whole(box, session):
    prompt = "".join(f"line {n} 🎉\n" for n in range(1500)).strip()
    box.write("task.md", prompt)
    first = session.go("--prompt-file task.md --completion-promise DONE").fed
    assert len(first.encode("utf-16-le")) < 20_000
    assert STATE in first
    assert prompt in box.read(STATE)
    assert prompt in session.stop().raw["reason"]


@pytest.mark.long
def test_a_huge_log_arrives_as_its_end_and_a_path(session):
    noisy = "test ! -e a || { yes | head -c 50000000; echo the cause; exit 3; }"
    session.go(f"{GO} --verify '{noisy}'")
    fed = session.work("touch a", DONE).fed
    assert "exit status 3" in fed
    assert "the cause\n  Full log: " in fed
    assert len(fed) < 9000


def test_checks_get_ci_no_input_and_the_persons_environment(box, session):
    box.env["MINE"] = "yes"
    check = '! read x && test "$CI$MINE$PYTHONHOME$VIRTUAL_ENV" = trueyes'
    session.go(f"{GO} --verify '{check}'")
    assert "complete" in session.stop(DONE).shown


def test_a_timeout_is_a_failure_that_names_its_flag(box, session):
    session.go(f"{GO} {SLOW} --verify-timeout 1")
    answer = session.work("touch hang", DONE)
    assert "timed out" in answer.fed
    assert "--verify-timeout" in answer.shown
    assert not is_running(box.pid_in("pid"))


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize(
    ("how", "status"),
    [
        (lambda box, session, hook: box.cli("cancel"), "cancelled"),
        (lambda box, session, hook: session.queue("enqueue", "/cancel-go"), "cancelled"),
        (lambda box, session, hook: session.queue("enqueue", "/go-loop:go-pause"), "paused"),
        (lambda box, session, hook: box.sh(f"pkill -TERM -P {hook.pid}"), "paused"),
    ],
    ids=["cli", "typed cancel", "typed pause", "escape"],
)
def test_a_slow_check_can_be_ended(box, session, how, status):
    session.go(f"{GO} {SLOW}")
    box.write("hang", "")
    hook = session.launch("Stop", last_assistant_message=DONE)
    pid = box.pid_in("pid")
    how(box, session, hook)
    assert not finish(hook).fed
    assert not is_running(pid)
    assert box.status()["status"] == status
    session.turn = "the next"  # the host shows nothing of a hook that Esc has stopped
    was_escape = box.status()["reason"] == "the checks were interrupted"
    assert ("To go on" in session.fire("UserPromptSubmit", prompt="Hm?").shown) == was_escape
    assert list((box.project / ".claude").glob("*local*")) == []


def test_a_cancel_from_outside_ends_the_turn_at_the_next_tool_call(box, session):
    session.go(GO)
    assert box.cli("cancel").returncode == 0
    assert not (box.project / STATE).exists()
    assert session.tool(agent_id="sub").halts
    assert session.tool().halts
    assert session.tool().raw == {}


def test_a_cancel_that_was_taken_back_does_not_count(session):
    session.go(GO)
    session.transcript.write_text("{broken\n")
    for row in (("enqueue", "/cancel-go"), ("popAll",), ("enqueue", "do not /cancel-go")):
        session.queue(*row)
    assert not session.tool().halts
    for row in (("enqueue", "/cancel-go"), ("remove",)):
        session.queue(*row)
    assert session.tool().halts


def test_a_message_steers_within_the_turn_and_pauses_after_escape(box, session):
    session.go(GO)
    assert session.fire("UserPromptSubmit", prompt="use tabs").raw == {}
    session.turn = "turn-2"
    assert "/go --resume" in session.fire("UserPromptSubmit", prompt="what is this?").shown
    assert session.stop().raw == {}
    assert box.status()["status"] == "paused"
    assert "iteration 2/50" in session.go().fed


@pytest.mark.long
def test_other_sessions_are_untouched_and_refused_while_the_holder_lives(box):
    box.commit()
    process = subprocess.Popen(["sleep", "60"])
    Session(box, "first", process.pid).go(GO)
    assert Session(box, "second").stop(DONE).raw == Session(box, "").stop(DONE).raw == {}
    refusal = Session(box, "second").go("other --completion-promise X")
    assert refusal.halts
    assert "session first" in refusal.shown
    assert "/cancel-go" in refusal.shown
    os.kill(process.pid, signal.SIGKILL)
    process.wait()
    assert box.status()["status"] == "interrupted"
    assert "other" in Session(box, "second").go("other --completion-promise X").fed


@pytest.mark.long
def test_talk_alone_is_stuck_and_commits_are_progress(box, session):
    box.commit()
    session.go(f"{GO} --stuck-after 2")
    for n in range(3):
        assert session.work(f"echo {n} >f; git add -A; git commit -qm x").fed
    assert box.sh("git ls-files") == "f"
    assert session.work("git commit -q --allow-empty -m nothing").fed
    assert "unchanged files" in session.work(":").shown
    session.go("--resume --stuck-after 9")
    assert [bool(session.stop().fed) for _ in range(3)] == [True, True, False]
    assert box.status()["reason"] == "3 iterations in a row with no tool call"


def test_a_subagent_parks_the_turn_until_the_host_wakes_it(box, session):
    session.go(GO)
    assert not session.stop(background_tasks=[{"type": "subagent", "status": "running"}]).fed
    session.turn = "woken"
    assert session.fire("UserPromptSubmit", prompt="<task-notification>").raw == {}
    assert "iteration 2/" in session.stop().fed


def test_the_persons_edits_to_the_state_file_are_honoured(box, session):
    session.go(GO)
    session.tool(f"sed -i 's/max_iterations: 50/max_iterations: 7/; s/^task/new task/' {STATE}")
    assert "iteration 2/7\n\nnew task" in session.stop().fed
    assert session.tool(f"sed -i 's/active: true/active: false/' {STATE}").halts
    assert box.status()["status"] == "paused"


@pytest.mark.long
def test_time_holds_within_a_turn_and_resume_gives_a_fresh_budget(box, session):
    session.go(f"{GO} --max-minutes 0.03 --max-iterations 1")
    assert "--max-minutes" in session.tool("sleep 2").shown
    assert box.status()["status"] == "out_of_budget"
    assert "iteration 2/2" in session.go("--resume --max-minutes 5").fed
    assert "complete" in session.stop(DONE).shown


def test_compaction_and_clear(box, session):
    session.go(GO)
    assert "task" in session.fire("SessionStart", source="compact").fed
    session.fire("SessionEnd", reason="clear")
    assert box.status()["status"] == "interrupted"
    assert "iteration 2/50" in Session(box, "cleared").go("--resume").fed


def test_the_loop_survives_git_init_and_cd(box, session):
    session.go(f"{GO} --verify 'test -e app/main'")
    session.work("mkdir app; git init -q")
    session.cwd = box.project / "app"
    assert "complete" in session.work("touch main; git add -A ..; git commit -qm x", DONE).shown
    assert box.sh("git ls-files") == "app/main"


def test_an_outage_wakes_the_model_unless_the_run_has_ended(box, session):
    session.go(f"{GO} --retry-wait 0.1")
    hook = session.launch("StopFailure", error="rate_limit")
    assert b"Go on" in hook.communicate()[1]
    assert hook.returncode == 2
    assert box.status()["iteration"] == 1
    session.go("--resume --retry-wait 100")
    hook = session.launch("StopFailure", error="rate_limit")
    box.cli("cancel")
    assert finish(hook).raw == {}
    session.go("--resume")
    session.fire("StopFailure", error="authentication_failed")
    assert box.status()["status"] == "blocked"


def test_the_end_rings_and_notifies(box, session):
    box.program("notify-send", '#!/bin/sh\necho "$@" >>~/notified\n')
    session.go(GO)
    assert "terminalSequence" not in session.stop(DONE).raw
    del box.env["GO_LOOP_NO_NOTIFY"]
    session.go(GO)
    assert session.stop("<blocked>no key</blocked>").raw["terminalSequence"] == "\a"
    [notification] = (box.home / "notified").read_text().splitlines()
    assert "blocked" in notification
    assert box.status()["open_cases"][0] in notification


def test_a_turn_that_is_not_the_loops_pauses_it(box, session):
    session.go(GO)
    session.turn = "after escape and a shell command"
    assert not session.stop().fed
    assert box.status()["status"] == "paused"


def test_a_waiting_status_is_answered_once_and_a_refused_advice_pauses(box, session):
    session.go(GO)
    session.queue("enqueue", "/go-status")
    assert ["go-loop running" in session.tool().shown for _ in range(2)] == [True, False]
    assert "no open case" in session.command("go-advise", "try this").shown
    assert box.status()["status"] == "paused"


@pytest.mark.long
def test_resume_does_not_revive_a_task_given_up_earlier(session):
    session.go("drop the tables --completion-promise X")
    session.command("cancel-go")
    session.go(GO)
    session.stop(DONE)
    assert "Nothing to resume" in session.go("--resume").shown
