"""A plan that needs an outline, with a command as the model."""

import pytest

from tests.support import project
from tests.support.outlines import (
    DOUBTFUL,
    OF_DOUBTFUL,
    OF_PROSE,
    PROSE,
    outline,
    outliner,
    story,
    times_asked,
)
from tests.support.project import CLI, agent, prompts, turns, wait_until

WORK = f"echo ok >$n.txt; {project.commit('feat: story #$n')}"
SAID_DONE = "Taken as done on a model's word, and not checked: #lending-works-since-"


def make(box, text=PROSE):
    box.write("PLAN.md", text)
    box.commit()


def run(box, *options, work=WORK):
    words = ["--verify", "true", "--review", "never", "--no-proof", *agent(box, work)]
    return box.cli("run", "PLAN.md", *words, *options)


@pytest.mark.long
def test_one_answer_serves_a_run_its_resume_after_an_edit_and_a_clone(box):
    make(box)
    started = run(box, "--once", *outliner(box, OF_PROSE))
    assert "lines 1-3, not work (background): The library" in started.stdout
    assert "lines 7-8, story #a-member-has-" in started.stdout
    assert "a loan,\nbut no more than twice." in prompts(box)[0]
    box.sh("sed -i '1i Also send reminders.\\n' PLAN.md")
    box.commit()
    ending = box.cli("resume").stdout.partition("go-loop complete · 3/3")[2]
    assert SAID_DONE in ending
    assert 'looks like work: "Also send reminders." (line 1)' in ending
    assert times_asked(box) == 1
    box.sh("git clone -q . ../clone")
    verified = box.cli("verify", "PLAN.md", "--verify", "true", cwd=box.root / "clone")
    assert "OK: 3 of 3" in verified.stdout
    assert SAID_DONE in verified.stdout


def test_with_no_model_a_doubtful_plan_is_refused_until_a_unit_is_chosen(box):
    make(box, DOUBTFUL)
    reading = box.json("plan", "PLAN.md")
    refused = run(box)
    assert refused.returncode == 1
    assert reading["doubts"][0] in refused.stderr
    assert "Give --reviewer or --review-cmd" in refused.stderr
    assert not turns(box)
    accepted = run(box, "--unit", reading["unit"])
    assert accepted.returncode == 0
    assert 'looks like work: "Lending" (line 5), "Renewals" (line 10)' in accepted.stdout


@pytest.mark.long
@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("Sorry", "gave no outline"),
        (outline(story(1, 8)), "leaves out line 10"),
        (outline(story(1, 10, done_line=5)), "takes every story as done"),
    ],
)
def test_a_bad_answer_starts_nothing(box, answer, message):
    make(box)
    result = run(box, *outliner(box, answer))
    assert result.returncode == 1
    assert message in result.stderr
    assert times_asked(box) == 1
    assert box.json("status")["status"] is None


@pytest.mark.long
def test_plan_asks_only_when_told_and_a_run_of_the_same_file_uses_the_answer(box):
    make(box, DOUBTFUL)
    model = outliner(box, OF_DOUBTFUL)
    assert "may be misread" in box.cli("plan", "PLAN.md", *model).stdout
    assert times_asked(box) == 0
    assert box.json("plan", "PLAN.md", "--ask", *model)["unit"] == "outline"
    assert not box.sh("git status --porcelain").strip()
    assert run(box).returncode == 0
    assert "Nothing to do" in run(box).stdout
    assert times_asked(box) == 1
    box.sh("echo 'And send reminders.' >>PLAN.md")
    assert "There is no outline" in run(box).stderr


@pytest.mark.long
def test_workers_tick_and_land_the_stories_of_an_outline(box):
    make(box, "Books.\n\nFirst:\n- [ ] lend\n\nThen:\n- [ ] renew\n")
    answer = outline(story(3, 4), story(6, 7), not_work=[(1, 1)])
    box.cli("plan", "PLAN.md", "--ask", *outliner(box, answer))
    tick = 'case $n in first*) w=lend;; *) w=renew;; esac; sed -i "s/ ] $w/x] $w/" PLAN.md; '
    result = run(box, "--jobs", "2", "--independent", work=project.together(2) + tick + WORK)
    assert result.returncode == 0, result.stdout
    assert box.read("PLAN.md").count("[x]") == 2


@pytest.mark.long
def test_a_background_agent_asks_once(box):
    make(box)
    words = ["--verify", "true", "--review", "never", *agent(box, WORK), *outliner(box, OF_PROSE)]
    started = box.cli("agent", "start", "one", "PLAN.md", "--no-timer", *words)
    assert "A model divided the plan so:" in started.stdout + started.stderr
    box.cli("agent", "tick")
    assert turns(box)[0].startswith("a-member-has-")
    assert times_asked(box) == 1


@pytest.mark.long
@pytest.mark.parametrize(
    ("while_reading", "options", "status"),
    [(f"{CLI} cancel; ", [], 130), ("", ["--max-minutes", "0.02"], 1)],
    ids=["cancel", "out of time"],
)
def test_the_wait_for_an_outline_can_end(box, while_reading, options, status):
    make(box)
    model = outliner(box, OF_PROSE, while_reading + wait_until("false"))
    assert run(box, *model, *options).returncode == status
    assert "No loop is running here" in box.cli("cancel").stdout
