"""The person's uncommitted work outlives an agent that discards it."""

import re
from pathlib import Path

import pytest

from go_loop.runs import backups
from tests.support import project
from tests.support.project import PRD, agent, do
from tests.support.sandbox import is_running, wait_for

TASK = "polish --completion-promise DONE"
DONE = "<promise>DONE</promise>"


@pytest.fixture(autouse=True)
def committed(box):
    box.write("src/app.txt", "one\ntwo\n")
    project.make(box, 1)


def losses(text):
    """What each file that is reported as gone holds in its copy."""
    found = re.findall(r"found in (.+) are no longer there\. Copies are in (.+)", text)
    return {
        name: Path(folder, name).read_text()
        for names, folder in found
        for name in names.split(", ")
    }


@pytest.mark.parametrize(
    ("theirs", "work", "is_lost"),
    [
        ("one\ntwo\nmine\n", "git restore src", True),
        ("one\ntwo\nmine\n", "git stash -q", True),
        ("one\ntwo\nmine\n", "git rm -qf src/app.txt", True),
        ("one\ntwo\nmine\n", "git restore src; echo three >>src/app.txt; git commit -qam x", True),
        ("one\n", "git restore src", True),
        ("two\none\n", "git restore src", True),
        ("one\n  two\n", "git restore src", True),
        ("try:\nmy own lines\n", "git restore src; echo try: >>src/app.txt", True),
        ("one\ntwo\nmine\n", "true", False),
        ("one\ntwo\nmine\n", "git stash -q; git stash pop -q", False),
        ("one\ntwo\nmine\n", "echo three >>src/app.txt; git commit -qam x", False),
        ("one\n", "echo three >>src/app.txt", False),
    ],
)
@pytest.mark.long(but_first=5)
def test_an_edit_is_reported_only_if_it_is_lost(box, session, theirs, work, is_lost):
    box.write("src/app.txt", theirs)
    session.go(TASK)
    shown = session.work(work, DONE).shown
    assert "go-loop complete" in shown
    assert losses(shown) == ({"src/app.txt": theirs} if is_lost else {})


def test_a_story_that_cleans_the_tree_passes_and_the_report_tells(box):
    box.write("my notes.txt", "ideas")
    box.write("src/build/plan.py", "code")
    result = box.cli("run", PRD, *agent(box, f"git clean -qfd -e progress.txt; {do(1)}"))
    assert result.returncode == 0
    assert losses(result.stdout) == {"my notes.txt": "ideas", "src/build/plan.py": "code"}
    assert "src/build/plan.py are no longer there" in box.cli("report").stdout


def test_a_pause_tells_the_persons_changes_from_the_agents(box, session):
    box.sh("echo a >early; echo b >withdrawn")
    session.go(TASK)
    session.tool("rm early; echo c >scratch")
    assert losses(box.cli("pause").stdout) == {"early": "a\n"}
    box.sh("rm withdrawn; echo d >late")
    session.go("--resume")
    assert losses(session.work("rm scratch late", DONE).shown) == {"early": "a\n", "late": "d\n"}


def test_a_file_too_large_to_copy_is_named_at_the_start(box, session):
    box.sh(f"truncate -s {backups.MOST_BYTES + 1} film; echo a >small")
    assert "No copy could be kept of the uncommitted film." in session.go(TASK).shown
    assert losses(session.work("rm film small", DONE).shown) == {"small": "a\n"}


def test_what_a_check_rewrites_is_no_loss(box, session):
    box.write("test.log", "an earlier result")
    session.go(f"{TASK} --verify 'date >test.log'")
    shown = session.stop(DONE).shown
    assert ("go-loop complete" in shown, losses(shown)) == (True, {})


def test_a_fix_made_during_a_review_is_told_from_the_runs_own_commits(box, session):
    project.make(box, 2)
    session.go(f"{PRD} --once")
    session.work(do(1), "Done.")
    box.sh("echo x >>f1.txt")
    session.go("")
    assert losses(session.work(f"git restore f1.txt; {do(2)}", "Done.").shown) == {
        "f1.txt": "ok\nx\n"
    }


@pytest.mark.parametrize("words", [("resume",), ("run", PRD)], ids=["resume", "anew"])
def test_after_a_crash_both_earlier_and_later_work_is_kept(box, words):
    box.write("early", "a")
    runner = box.spawn("run", PRD, *agent(box, "rm early; echo $$ >~/pid; sleep 99"))
    pid = box.pid_in("pid")
    runner.kill()
    runner.wait()
    wait_for(lambda: not is_running(pid))
    box.write("late", "b")
    result = box.cli(*words, *agent(box, f"rm late; {do(1)}"))
    assert (result.returncode, losses(result.stdout)) == (0, {"early": "a", "late": "b"})


def test_a_resume_copies_nothing_twice(box, session):
    box.write("notes", "a")
    assert "Kept a copy of 1 uncommitted file" in session.go(TASK).shown
    box.cli("pause")
    assert "Kept a copy" not in session.go("--resume").shown
    assert losses(session.work("rm notes", DONE).shown) == {"notes": "a"}


def test_stopping_an_agent_that_worked_in_place_tells(box):
    box.write("notes", "a")
    box.cli("agent", "start", "chores", "--in-place", *agent(box, "rm notes"))
    box.cli("agent", "tick")
    assert losses(box.cli("agent", "stop").stdout) == {"notes": "a"}
