"""The review, with a command as the reviewer. `tests/host` has it with Claude Code."""

import json

import pytest

from tests.support import project
from tests.support.project import PRD, agent, do, stories, turns, verdict, when_told
from tests.support.sandbox import is_running

MET, UNMET = ("met", "f1.txt:1"), ("unmet", "")


def reviewer(box, *answers):
    """Gives these answers in turn, and then repeats the last."""
    lines = (each if isinstance(each, str) else json.dumps(each) for each in answers)
    (box.home / "answers").write_text("\n".join(lines) + "\n")
    box.program(
        "reviewer",
        "#!/bin/sh\ncd; cat >asked; echo >>reviews; head -n $(wc -l <reviews) answers | tail -1",
    )
    return ["--review", "auto", "--review-cmd", "reviewer"]


def reviews(box):
    return len((box.home / "reviews").read_text())


def test_a_citation_must_be_a_place_in_the_commit_or_its_diff(box):
    real = ["f1.txt:1", "./f1.txt:1-3", "gone.txt:2", "kept.txt:1", f"{box.project}/f1.txt:1"]
    invented = ["f1.txt:2", "f1.txt", "f1.txt:0", "mine.txt:1", f"{PRD}:1", "/etc/passwd:1", ".:1"]
    places = real + invented
    box.write("gone.txt", "a\nb\n")
    box.write("kept.txt", "a\n")
    project.make(box, stories(1, s1={"steps": [f"criterion {place}" for place in places]}))
    box.write("mine.txt", "uncommitted\n")
    work = "echo ok >f1.txt; rm gone.txt; flag 1; git add f1.txt; git commit -qam 'story #1'"
    box.cli("run", PRD, *agent(box, work), *reviewer(box, verdict(*(("met", p) for p in places))))
    [story] = box.status()["stories"]
    found = [finding["verdict"] for finding in story["criteria_review"]["findings"]]
    assert found == ["met"] * len(real) + ["unclear"] * len(invented)
    assert (story["status"], story["evidence"], len(story["review"])) == ("passed", [], 7)


def test_an_unmet_criterion_goes_back_and_the_second_review_starts_from_it(box):
    project.make(box, 1)
    big = "seq 100000 >big.lock; "
    work = big + when_told("reason 1", "echo mended >more.txt") + do(1) + "; echo All done"
    result = box.cli("run", PRD, *agent(box, work), *reviewer(box, verdict(UNMET), verdict(MET)))
    assert "Review: `reviewer` for each story, and again" in result.stdout
    assert "1/1 stories · 1 reviewed" in result.stdout
    asked = (box.home / "asked").read_text()
    assert "left open\n> The reviewer finds criterion 1 unmet" in asked
    assert "unverified claim\n> All done" in asked
    assert "> +mended" in asked
    assert "generated files changed too: big.lock" in asked
    assert project.rows(box)[-1]["evidence"] == ["reviewed"]
    assert box.cli("verify", PRD, "--require-evidence").returncode == 0


def test_unchanged_work_is_reviewed_once_and_ends_in_a_case(box):
    project.make(box, 1)
    result = box.cli("run", PRD, *agent(box, f"{do(1)}; :"), *reviewer(box, verdict(UNMET)))
    assert (result.returncode, len(turns(box)), reviews(box)) == (2, 3, 1)
    assert len(box.status()["open_cases"]) == 1


def test_only_a_finding_that_the_agent_has_seen_can_be_disputed(box):
    project.make(box, 1)
    work = f"{do(1)}; echo '<waiver>the file is there</waiver>'"
    result = box.cli("run", PRD, *agent(box, work), *reviewer(box, verdict(UNMET)))
    [story] = box.status()["stories"]
    assert (len(turns(box)), story["needs_review"], story["evidence"]) == (2, True, [])
    assert "waiver: the file is there · The reviewer finds criterion 1 unmet" in result.stdout


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize(
    ("command", "why"),
    [("echo Fine", "gave no verdict"), ("exit 3", "exit status 3"), ("sleep 99", "out of time")],
)
def test_no_review_is_an_unproven_pass_and_is_explained_once(box, command, why):
    project.make(box)
    options = ["--review", "auto", "--review-cmd", command, "--verify-timeout", "2s"]
    box.cli("run", PRD, *agent(box), *options, "--final-review", "never")
    assert [story["evidence"] for story in box.status()["stories"]] == [[], []]
    assert box.status()["status"] == "complete"
    assert box.cli("tail").stdout.count(why) == 1


def test_cancel_ends_a_review(box):
    project.make(box, 1)
    options = ["--review", "auto", "--review-cmd", "echo $$ >~/pid; sleep 99"]
    runner = box.spawn("run", PRD, *agent(box), *options)
    pid = box.pid_in("pid")
    box.cli("cancel")
    assert (runner.wait(30), is_running(pid), project.flags(box)) == (130, False, [False])


def test_a_project_cannot_choose_the_reviewer_and_another_agent_calls_no_model(box):
    box.configure("", review="always")
    box.write(".claude/go-loop.toml", 'review_cmd = "touch ~/called"')
    box.program("claude", "#!/bin/sh\ntouch ~/called")
    project.make(box, 1)
    result = box.cli("run", PRD, *agent(box))
    assert "Ignored review_cmd" in result.stdout
    assert (result.returncode, (box.home / "called").exists()) == (0, False)


def test_always_also_reviews_a_task(box):
    options = [*reviewer(box, verdict(UNMET), verdict(MET)), "--review", "always"]
    work = when_told("reason 1", "echo ok >f1.txt") + "echo '<promise>DONE</promise>'"
    box.cli("run", "Write f1", "--completion-promise", "DONE", *agent(box, work), *options)
    assert (len(turns(box)), box.status()["stories"][0]["evidence"]) == (2, ["reviewed"])
