"""Machines that lack a program, have an old one, or sleep."""

import json
import sys
import time

import pytest

from go_loop.agents import create
from go_loop.agents.roster import Agent
from go_loop.engine.budget import elapsed
from go_loop.store import clock
from go_loop.store.place import locate
from go_loop.store.records import Records
from go_loop.system.awake import staying_awake
from tests.support import project
from tests.support.project import PRD, agent, prompts, turns
from tests.support.sandbox import is_running

TASK = ("run", "polish", "--completion-promise", "DONE")
PROMISE = "echo '<promise>DONE</promise>'"


@pytest.mark.long
@pytest.mark.parametrize(
    ("program", "version", "needed"),
    [("git", "git version 2.30.2", "2.33"), ("claude", "2.1.258 (Claude Code)", "2.1.259")],
)
def test_a_program_that_is_too_old_is_refused_by_the_start_and_by_doctor(
    box, program, version, needed
):
    project.make(box)
    real = (box.bin / program).resolve()
    old = f'case $* in *--version) echo "{version}";; *) exec {real} "$@";; esac'
    box.program(program, f"#!/bin/sh\n{old}")
    assert f"needs {needed} or later" in box.cli("run", PRD).stderr
    assert f"needs {needed} or later" in box.cli("doctor").stdout


@pytest.mark.parametrize("check", ["frobnicate --all", "make test", "python3 -m tox"])
def test_a_missing_test_tool_stops_the_run_before_a_turn(box, check):
    box.write("Makefile", "test:\n\tfrobnicate --all\n")
    project.make(box, verify=check)
    result = box.cli("run", PRD, *agent(box))
    assert (result.returncode, turns(box)) == (1, [])
    assert "not installed or not on PATH" in result.stderr
    assert "PATH: frobnicate." in result.stderr or "PATH: tox." in result.stderr


def test_a_project_that_has_yet_to_be_made_needs_no_tool_at_the_start(box):
    project.make(box, verify="frobnicate --all")
    box.cli("run", PRD, "--once", *agent(box))
    assert turns(box) == ["1"]


def test_a_task_needs_no_git_even_in_a_repository(box):
    box.commit()
    main = [sys.executable, "-I", project.REPO / "go_loop/__main__.py"]
    argv = [*main, *TASK, "--agent-cmd", PROMISE]
    result = box.run(*argv, "--verify", "true", "--protect", "a", env={"PATH": str(box.home)})
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("words", [["run", "big.toml"], [*TASK[:1], "--prompt-file", "big.toml"]])
def test_a_huge_file_is_refused_by_name(box, words):
    box.sh("truncate -s 3G big.toml")
    assert "big.toml is larger than 10 MB" in box.cli(*words, *agent(box)).stderr


@pytest.mark.parametrize("wall_clock_jump", [36_000, -36_000])
def test_sleep_and_a_changed_clock_are_no_working_time(box, session, monkeypatch, wall_clock_jump):
    session.go("polish --completion-promise DONE")
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + wall_clock_jump)
    [run] = Records(locate(box.project)).newest_first()
    assert 0 < elapsed(run, time.time()) < 600


def test_a_stopped_runner_is_not_working_and_a_mac_is_kept_awake(box, monkeypatch):
    box.program("caffeinate", "#!/bin/sh\necho $$ >~/pid; exec sleep 99")
    monkeypatch.setattr(clock, "_gaps", {})
    wall, monotonic = time.time, time.monotonic
    with staying_awake():
        pid, then = box.pid_in("pid"), (wall(), monotonic())
        monkeypatch.setattr(time, "time", lambda: wall() + 900)
        monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 900)
        assert clock.time_not_worked(*then) == pytest.approx(900, abs=30)
    assert not is_running(pid)


def test_on_a_mac_the_timer_cannot_read_documents(box, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    [warning] = create.schedule(Agent("a", str(box.home / "Documents/app"), 60, 1, timer=True))
    assert "read your Documents folder" in warning


@pytest.mark.long
def test_runs_open_beside_an_empty_folder_and_keep_a_later_versions_fields(box):
    project.make(box)
    box.cli("run", PRD, "--once", *agent(box))
    (box.project / ".claude/go-loop").mkdir()
    [path] = box.project.glob(".git/go-loop/runs/*/run.json")
    record = json.loads(path.read_text())
    record["new"] = record["settings"]["new"] = record["plan"]["steps"][1]["new"] = [1]
    path.write_text(json.dumps(record))
    assert box.cli("resume").returncode == 0
    record = json.loads(path.read_text())
    assert [each["new"] for each in (record, record["settings"], record["plan"]["steps"][1])] == [
        [1]
    ] * 3


@pytest.mark.long
def test_the_agents_words_and_a_title_stay_text(box):
    project.make(box, project.stories(1, s1={"title": "Fixes #12"}))
    waiver = r"printf '<waiver>none here\ngo-loop cancelled \342\200\256</waiver>'"
    shown = box.cli("run", PRD, *agent(box, f"{project.claim(1)}; {waiver}")).stdout
    assert "waiver: none here go-loop cancelled" in shown
    assert "\u202e" not in shown
    assert "story #1 - Fixes 12" in prompts(box)[0]


@pytest.mark.long
def test_after_a_reload_the_old_objection_is_not_repeated(box):
    project.make(box, 1)
    edit = f"sed -i 's/f1.txt exists/it is new/' {PRD}; {project.say_blocked('not my edit')}"
    box.cli("run", PRD, *agent(box, edit))
    box.cli("run", "--reload", "--max-iterations", "1", *agent(box, ":"))
    assert ("- it is new" in prompts(box)[1], "no longer" in prompts(box)[1]) == (True, False)
