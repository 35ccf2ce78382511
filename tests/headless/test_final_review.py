"""The final review and `go-loop review`, with a command as the reviewer."""

import json
import signal

import pytest

from tests.support import project
from tests.support.project import PRD, agent, do, flags, independent, prompts, turns, verdict
from tests.support.sandbox import REPO

GAP = {"title": "Wire it in", "criteria": ["It is called"], "asked_at": f"{PRD}:2", "reason": "No."}
FOLLOW_UP = f"echo ok >$n.txt; {project.commit('feat: story #$n')}"
WORK = f"case $n in added-*) {FOLLOW_UP};; *) {do('$n')};; esac"


def reviewer(box, story=("met", "f1.txt:1"), while_reading=":"):
    """Finds the gap until its follow-up is there."""
    box.program(
        "reviewer",
        f"""#!/bin/sh
prompt=$(cat)
case $prompt in *"whole of its plan"*) ;; *) echo '{json.dumps(verdict(story))}'; exit;; esac
printf %s "$prompt" >~/asked; echo >>~/readings; {while_reading}
[ -e added-1.txt ] && echo '{{"gaps": []}}' || echo '{json.dumps({"gaps": [GAP]})}'
""",
    )
    return ["--review-cmd", "reviewer"]


def run(box, *options, **how):
    words = ["--review", "unproven", "--no-proof", *reviewer(box, **how), *agent(box, WORK)]
    return box.cli("run", PRD, *words, *options)


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_gap_becomes_a_story_that_the_plan_never_gets(box, jobs):
    project.make(box, independent(2))
    box.sh("echo old >f1.txt")
    box.commit()
    result = run(box, "--jobs", jobs)
    assert result.returncode == 0, result.stdout
    assert "Final review: `reviewer` reads the whole plan" in result.stdout
    assert turns(box)[2:] == ["added-1"]
    assert f"The plan asks for this at {PRD}:2." in prompts(box)[-1]
    assert [story["added"] for story in box.status()["stories"]] == [False, False, True]
    assert flags(box) == [True, True]
    asked = (box.home / "asked").read_text()
    assert '> 2:   "title": "Demo",' in asked
    assert "> +++ b/f2.txt" in asked
    verdicts = {story["id"]: story["verdict"] for story in box.json("verify", PRD)["stories"]}
    assert verdicts["added-1"] == "verified"


@pytest.mark.long
@pytest.mark.parametrize("way_on", [["resume"], ["run", PRD]], ids=["this run", "a new run"])
def test_an_open_follow_up_outlives_its_run(box, way_on):
    project.make(box, 2)
    assert run(box, "--max-iterations", "2").returncode == 3
    result = box.cli(*way_on, *agent(box, WORK))
    assert result.returncode == 0, result.stdout
    assert turns(box) == ["1", "2", "added-1"]
    assert "is gone" not in result.stdout


@pytest.mark.long
def test_a_kill_during_the_reading_adds_the_follow_up_once(box):
    project.make(box, 2)
    hang = "[ -e ~/pid ] || { echo $$ >~/pid; sleep 99; }"
    words = ["--final-review", "fix", *reviewer(box, while_reading=hang), *agent(box, WORK)]
    runner = box.spawn("run", PRD, *words)
    box.pid_in("pid")
    runner.kill()
    runner.wait()
    assert box.cli("resume").returncode == 0
    assert project.logged(box).count("added-1 ADDED") == 1


DIES_AT_A_WRITE = """
import itertools, os, signal, sys
from go_loop.cli.main import main

writes, fatal = itertools.count(1), int(sys.argv.pop(1))

def watch(event, arguments):
    is_write = event == "os.rename" or (event == "open" and arguments[2] & os.O_APPEND)
    if is_write and os.path.exists(os.path.expanduser("~/readings")) and next(writes) == fatal:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(watch)
main()
"""


@pytest.mark.long
@pytest.mark.parametrize("write", range(1, 11))
def test_a_kill_at_each_write_after_the_reading_adds_the_follow_up_once(box, write):
    project.make(box, 2)
    words = ["run", PRD, "--final-review", "fix", *reviewer(box), *agent(box, WORK)]
    killed = box.run("python", "-c", DIES_AT_A_WRITE, write, *words, env={"PYTHONPATH": str(REPO)})
    assert killed.returncode == -signal.SIGKILL, killed.stderr

    assert box.cli("resume").returncode == 0
    assert project.logged(box).count("added-1 ADDED") == 1
    assert [story["id"] for story in box.status()["stories"]] == ["1", "2", "added-1"]


def test_no_verdict_is_no_final_review(box):
    project.make(box, 2)
    box.cli("run", PRD, "--final-review", "fix", "--review-cmd", "echo Fine", *agent(box))
    assert box.status()["status"] == "complete"
    assert "No final review: the reviewer gave no verdict." in box.status()["check_by_hand"]


@pytest.mark.long
def test_the_spec_is_committed_along_with_its_plan(box):
    box.commit()
    project.make(box, 1, commit=False)
    box.write("plans/demo/spec.md", "# Why\n")
    work = f"echo ok >f1.txt; flag 1; git add f1.txt {PRD}; git commit -qm work"
    box.cli("run", PRD, *agent(box, work))
    assert box.sh("git show HEAD:plans/demo/spec.md") == "# Why"


def test_a_branch_that_a_person_wrote_is_reviewed_and_left_as_it_is(box):
    project.make(box, 2)
    box.sh(f"git switch -qc feature; {do(1)}")
    result = box.cli("review", PRD, *reviewer(box, story=("unmet", "")))
    assert result.returncode == 2, result.stderr
    assert "Story #1: The reviewer finds criterion 1 unmet" in result.stdout
    assert "finds a gap: Wire it in" in result.stdout
    assert "> +++ b/f1.txt" in (box.home / "asked").read_text()
    assert box.sh("git status -s --ignored; ls .git | grep go-loop || true") == ""
    box.write("added-1.txt", "")
    assert box.cli("review", PRD, *reviewer(box)).returncode == 0
    assert box.cli("review", PRD, "--review-cmd", "exit 3").returncode == 1
