"""The person's uncommitted work outlives an agent that discards it."""

import re
from pathlib import Path

import pytest

from go_loop.runs import safekeeping
from tests.support import project
from tests.support.project import PRD, agent, do

TASK = "polish --completion-promise DONE"
DONE = "<promise>DONE</promise>"


@pytest.fixture(autouse=True)
def committed(box):
    box.write("src/app.txt", "one\ntwo\n")
    project.make(box, 1)


def losses(text):
    """What each file that is reported as gone holds in its copy."""
    found = re.findall(r"changes to (.+) are gone\. Copies are in (.+)", text)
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
        ("one\ntwo\nmine\n", "true", False),
        ("one\ntwo\nmine\n", "git stash -q; git stash pop -q", False),
        ("one\ntwo\nmine\n", "echo three >>src/app.txt; git commit -qam x", False),
        ("one\n", "echo three >>src/app.txt", False),
    ],
)
def test_an_edit_is_reported_only_if_nothing_of_it_is_left(box, session, theirs, work, is_lost):
    box.write("src/app.txt", theirs)
    session.go(TASK)
    shown = session.work(work, DONE).shown
    assert "go-loop complete" in shown
    assert losses(shown) == ({"src/app.txt": theirs} if is_lost else {})


def test_a_story_that_cleans_the_tree_passes_and_the_report_tells(box):
    box.write("my notes.txt", "ideas")
    box.write("test.log", "output of an earlier check")
    result = box.cli("run", PRD, *agent(box, f"git clean -qf -e progress.txt; {do(1)}"))
    assert (result.returncode, losses(result.stdout)) == (0, {"my notes.txt": "ideas"})
    assert "my notes.txt are gone" in box.cli("report").stdout


def test_a_pause_tells_the_persons_changes_from_the_agents(box, session):
    box.sh("echo a >early; echo b >withdrawn")
    session.go(TASK)
    session.tool("rm early; echo c >scratch")
    assert losses(box.cli("pause").stdout) == {"early": "a\n"}
    box.sh("rm withdrawn; echo d >late")
    session.go("--resume")
    assert losses(session.work("rm scratch late", DONE).shown) == {"early": "a\n", "late": "d\n"}


def test_a_file_too_large_to_copy_is_named_at_the_start(box, session):
    box.sh(f"truncate -s {safekeeping.MOST_BYTES + 1} film; echo a >small")
    assert "No copy could be kept of your uncommitted film." in session.go(TASK).shown
    assert losses(session.work("rm film small", DONE).shown) == {"small": "a\n"}
