"""The person's uncommitted work outlives an agent that discards it."""

import re
from pathlib import Path

import pytest

from go_loop.runs.safekeeping import backups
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
@pytest.mark.long(but_first=1)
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


@pytest.mark.long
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
    assert "go-loop complete" in shown
    assert losses(shown) == {}


@pytest.mark.long
def test_a_fix_made_during_a_review_is_told_from_the_runs_own_commits(box, session):
    project.make(box, 2)
    session.go(f"{PRD} --once")
    session.work(do(1), "Done.")
    box.sh("echo x >>f1.txt")
    session.go("")
    assert losses(session.work(f"git restore f1.txt; {do(2)}", "Done.").shown) == {
        "f1.txt": "ok\nx\n"
    }


@pytest.mark.long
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
    assert result.returncode == 0
    assert losses(result.stdout) == {"early": "a", "late": "b"}


@pytest.mark.long
def test_a_resume_copies_nothing_twice(box, session):
    box.write("notes", "a")
    assert "Kept a copy of 1 uncommitted file" in session.go(TASK).shown
    box.cli("pause")
    assert "Kept a copy" not in session.go("--resume").shown
    assert losses(session.work("rm notes", DONE).shown) == {"notes": "a"}


@pytest.mark.long
def test_stopping_an_agent_that_worked_in_place_tells(box):
    box.write("notes", "a")
    box.cli("agent", "start", "chores", "--in-place", *agent(box, "rm notes"))
    box.cli("agent", "tick")
    assert losses(box.cli("agent", "stop").stdout) == {"notes": "a"}


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize(
    ("written", "answer", "lost"),
    [
        ("echo notes >new", "rm new", {"new": "notes\n"}),
        ("echo mine >>src/app.txt", "git restore src", {"src/app.txt": "one\ntwo\nmine\n"}),
        (
            "echo my plan for the week >>src/app.txt",
            "git restore src; echo the story >>src/app.txt",
            {"src/app.txt": "one\ntwo\nmy plan for the week\n"},
        ),
        ("echo draft >new", "echo final >new", {}),
        ("echo x = 1 >>src/app.txt", "sed -i s/1/2/ src/app.txt", {}),
        ("echo draft >new", "git add new; git commit -qm new; git rm -q new", {}),
        ("echo output >new", "echo new >.gitignore", {}),
    ],
)
def test_a_file_is_copied_before_the_agent_hears_that_it_is_uncommitted(
    box, session, written, answer, lost
):
    session.go(PRD)
    assert "not committed" in session.work(written).fed
    shown = session.work(f"{answer}; {do(1)}").shown
    assert "go-loop complete" in shown
    assert losses(shown) == lost
    session.go(TASK)
    session.stop(DONE)
    assert ("the only copy" in box.cli("clean", "--older-than", "0").stdout) == bool(lost)


def test_an_unchanged_file_is_copied_once_however_often_it_is_named(box, session):
    session.go(PRD)
    session.work("echo notes >new")
    session.stop()
    assert len(list(box.project.glob(".git/go-loop/runs/*/backups/*/new"))) == 1


@pytest.mark.long
def test_an_ignored_protected_file_is_copied_also_if_it_grew_during_a_pause(box, session):
    box.sh("echo .env >.git/info/exclude; echo A=1 >.env")
    session.go(f"{TASK} --protect .env")
    assert "Undo what you changed" in session.work("echo B=2 >>.env", DONE).fed
    box.cli("pause")
    box.sh("echo C=3 >>.env")
    session.go("--resume")
    assert losses(session.work("echo A=1 >.env", DONE).shown) == {".env": "A=1\nB=2\nC=3\n"}


@pytest.mark.parametrize(("words", "order"), [(PRD, "delete"), (f"{TASK} --protect film", "Undo")])
def test_the_agent_is_not_told_to_discard_what_cannot_be_copied(session, words, order):
    session.go(words)
    told = session.work(f"truncate -s {backups.MOST_BYTES + 1} film", DONE).fed
    assert "leave their content as it is: film." in told
    assert order not in told


@pytest.mark.long
def test_an_edit_of_the_plan_that_was_undone_is_reported_and_outlives_clean(box, session):
    session.go(PRD)
    assert "change it back" in session.tool(f"sed -i 's/Feature 1/My design/' {PRD}").fed
    shown = session.work(f"git restore {PRD}; {do(1)}").shown
    assert "My design" in losses(shown)[PRD]
    session.go(TASK)
    session.stop(DONE)
    box.cli("clean", "--older-than", "0", "--yes")
    assert "My design" in losses(shown)[PRD]


@pytest.mark.long
def test_an_edit_of_the_plan_that_was_adopted_is_no_loss(session):
    session.go(PRD)
    session.tool(f"sed -i 's/Feature 1/My design/' {PRD}")
    session.go("--reload")
    shown = session.work(do(1)).shown
    assert "go-loop complete" in shown
    assert losses(shown) == {}


@pytest.mark.long
def test_a_mark_that_go_loop_cleared_is_no_loss(box, session):
    session.go(PRD)
    assert f"not committed: {PRD}" in session.work("flag 1").fed
    assert losses(box.cli("cancel").stdout) == {}
