"""`run --worktree` and `--detach`, as seen from the person's own tree."""

import os
import signal
from pathlib import Path

import pytest

from go_loop.runs.lookup import all_runs, latest
from go_loop.store.place import locate
from go_loop.store.records import Records
from tests.support import project
from tests.support.project import PRD, agent, do, flags, turns, wait_until
from tests.support.sandbox import is_running, wait_for

HELD = "echo $$ >~/pid$n; " + wait_until("[ -e ~/go ]") + do("$n")


def detached(box, *words):
    result = box.cli("run", *words, "--detach", *agent(box, HELD))
    assert result.returncode == 0, result.stderr
    return result


@pytest.fixture(autouse=True)
def no_driver_outlives_its_test(box):
    yield
    for run in all_runs(Records(locate(box.project))):
        if run.running:
            box.cli("cancel", "--run", run.id)


def test_a_detached_run_in_a_worktree_leaves_the_checkout_alone_and_is_found_from_it(box):
    project.make(box, 1)
    box.write("mine.txt", "draft")

    started = detached(box, PRD, "--worktree")
    box.pid_in("pid1")

    assert "without: mine.txt" in started.stdout
    assert box.json("status")["status"] == "running"
    assert "is at it already" in box.cli("run", PRD, "--worktree", *agent(box, HELD)).stderr

    (box.home / "go").touch()
    assert "complete" in box.cli("tail").stdout
    assert box.sh("git status --porcelain") == "?? mine.txt"
    assert flags(box) == [False]
    assert "1/1 stories" in box.cli("report").stdout
    assert "not merged its work" in box.cli("run", PRD, "--worktree", *agent(box)).stderr

    box.sh("git merge -q go-loop/demo")
    assert flags(box) == [True]


@pytest.mark.long
def test_a_cancel_ends_a_detached_agent_and_the_same_command_goes_on_in_the_same_worktree(box):
    project.make(box, 1)
    detached(box, PRD, "--worktree")
    pid = box.pid_in("pid1")

    assert "cancelled" in box.cli("cancel").stdout
    assert not is_running(pid)

    result = box.cli("run", PRD, "--worktree", *agent(box))
    assert result.returncode == 0, result.stderr
    assert len(box.json("list")) == 1


@pytest.mark.long
def test_a_detached_run_outlives_a_hangup_of_its_terminal(box):
    project.make(box, 1)
    command = f"sh {project.CLI} run {PRD} --detach {' '.join(agent(box, HELD))}; kill -HUP 0"

    assert box.run("setsid", "-w", "sh", "-c", command).returncode != 0
    (box.home / "go").touch()

    wait_for(lambda: box.status()["status"] != "running")
    assert box.status()["status"] == "complete"


@pytest.mark.long
def test_a_killed_driver_is_resumed_from_the_persons_tree(box):
    project.make(box, 1)
    detached(box, PRD, "--worktree")
    box.pid_in("pid1")
    os.kill(latest(Records(locate(box.project))).holder.pid, signal.SIGKILL)
    wait_for(lambda: box.status()["status"] == "interrupted")
    (box.home / "go").touch()

    assert box.cli("resume", "--detach").returncode == 0
    assert "complete" in box.cli("tail").stdout


@pytest.mark.long
def test_with_two_runs_in_worktrees_a_cancel_asks_which(box):
    project.make(box, 1)
    detached(box, PRD, "--worktree")
    detached(box, "Polish it", "--completion-promise", "DONE", "--worktree")
    first, second = (run["run_id"] for run in box.json("list"))

    assert "Several runs are live" in box.cli("cancel").stderr

    box.cli("cancel", "--run", first)
    assert box.json("status", first)["status"] == "cancelled"
    assert box.json("status", second)["status"] == "running"


@pytest.mark.long
def test_a_session_neither_takes_nor_cancels_a_run_in_a_worktree_for_its_own(box, session):
    project.make(box, 1)
    detached(box, PRD, "--worktree")
    assert "No run here has work left" in session.go("--resume").shown
    session.go("Polish it --completion-promise DONE")
    session.command("cancel-go")

    assert "is at work in" in session.command("cancel-go").shown
    assert box.status()["status"] == "running"


@pytest.mark.long
def test_a_start_that_is_refused_leaves_no_worktree_and_no_branch(box):
    project.make(box, 1)

    result = box.cli("run", PRD, "--worktree", "--detach", "--setup", "false", *agent(box))

    assert "--setup did not work" in result.stderr
    assert box.sh("git branch --list 'go-loop/*'") == ""
    assert turns(box) == []


@pytest.mark.long
def test_a_plan_that_was_never_committed_does_not_stand_in_the_way_of_the_merge(box):
    box.write("README", "")
    box.commit()
    project.make(box, 1, commit=False)

    result = box.cli("run", PRD, "--worktree", *agent(box))
    assert result.returncode == 0, result.stderr
    merge = next(line for line in result.stdout.splitlines() if line.startswith("To merge: "))
    box.sh(merge.removeprefix("To merge: "))

    assert Path(box.project, "f1.txt").exists()
    assert "only the worktree's copy gets marked" in result.stdout


def test_go_refuses_the_options_of_a_run_in_the_background(box, session):
    assert "is for `go-loop run`" in session.go("Polish it --worktree").shown


TODO = "---\nverify: 'true'\n---\n- [ ] One\n- [ ] Two\n- [ ] Three\n"
TICK = "echo $n >f$n.txt; sed -i '0,/\\[ \\]/s//[x]/' TODO.md; git add -A; git commit -qm work"


def paused_after_one_story(box):
    box.write("TODO.md", TODO)
    box.commit()
    result = box.cli("run", "TODO.md", "--worktree", "--once", *agent(box, TICK))
    assert result.returncode == 2, result.stdout + result.stderr


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("by_reload", [True, False], ids=["reload", "resume --reload"])
def test_a_reload_takes_the_persons_own_file_and_keeps_the_runs_marks(box, by_reload):
    paused_after_one_story(box)
    edited = TODO.replace("Three", "Three, reworded") + "- [ ] Four\n"
    box.write("TODO.md", edited)
    assert "still has the older copy" in box.cli("report").stdout

    if by_reload:
        assert "is new: Four" in box.cli("reload").stdout
    result = box.cli("resume", *([] if by_reload else ["--reload"]))

    assert result.returncode == 0, result.stdout + result.stderr
    assert len(turns(box)) == 4
    assert box.sh("git show go-loop/todo:TODO.md") == edited.replace("[ ]", "[x]").strip()
    assert Path(box.project, "TODO.md").read_text() == edited


@pytest.mark.long
def test_a_reload_keeps_an_edit_to_the_worktrees_copy_if_the_persons_file_is_as_it_was(box):
    paused_after_one_story(box)
    copy = Path(latest(Records(locate(box.project))).plan.path)
    copy.write_text(copy.read_text() + "- [ ] Four\n")

    assert "is new: Four" in box.cli("reload").stdout


@pytest.mark.long
def test_a_reload_refuses_another_plan_under_the_same_name(box):
    paused_after_one_story(box)
    copy = Path(latest(Records(locate(box.project))).plan.path)
    before = copy.read_text()
    box.write("TODO.md", "- [ ] Something else\n")

    assert "none of this run's stories" in box.cli("reload").stderr
    assert copy.read_text() == before


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("first", ["- [ ] Mend the hole\n", "- [ ] One\n  - [ ] And more\n"])
def test_a_reload_gives_no_mark_to_text_that_did_not_earn_it(box, first):
    paused_after_one_story(box)
    box.write("TODO.md", TODO.replace("- [ ] One\n", first))

    box.cli("reload")

    assert [story["status"] for story in box.status()["stories"]] == ["pending"] * 3


@pytest.mark.long
def test_after_a_reload_the_marks_of_workers_reach_the_branch(box):
    paused_after_one_story(box)
    edited = TODO + "- [ ] Four\n"
    box.write("TODO.md", edited)
    box.cli("reload")

    assert box.cli("resume", "--jobs", "2").returncode == 0
    assert box.sh("git show go-loop/todo:TODO.md") == edited.replace("[ ]", "[x]").strip()


@pytest.mark.long
def test_a_complete_run_tells_of_an_edit_that_it_never_saw_but_not_of_the_merge(box):
    paused_after_one_story(box)
    box.cli("resume")
    box.sh("git merge -q go-loop/todo")
    assert "older copy" not in box.cli("status").stdout

    box.sh("echo '- [ ] Four' >>TODO.md")
    assert "older copy" in box.cli("status").stdout

    worktree = latest(Records(locate(box.project))).root
    box.sh(f"git worktree remove '{worktree}'")
    assert "start a new run" in box.cli("add", "Five").stderr


@pytest.mark.long
def test_an_untracked_plan_is_not_done_again_after_the_merge(box):
    box.commit()
    box.write("TODO.md", TODO)
    box.cli("run", "TODO.md", "--worktree", *agent(box, TICK))
    box.sh("git merge -q go-loop/todo")

    assert "lacks its marks" in box.cli("run", "TODO.md", "--worktree", *agent(box, TICK)).stderr
