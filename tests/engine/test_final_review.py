"""When the whole plan is read, and what becomes of the gaps."""

from pathlib import Path

import pytest

from go_loop.engine import final_review
from go_loop.engine.added import add_story, added_stories
from go_loop.engine.concerns import open_gaps
from go_loop.engine.errors import Refusal
from go_loop.engine.run import PlanGap
from go_loop.engine.transitions import may_begin
from go_loop.evidence.final.gaps import read_gaps
from tests.support.runs import run_of


def finished(run):
    for progress in run.steps.values():
        progress.status = "passed"
    return run


def reading(run, *gaps):
    final_review.record_gaps(run, final_review.work_of(run), list(gaps))


def gaps(count, is_cited=True):
    return [PlanGap(f"Gap {n}", ["It works"], "TODO.md:1", "", is_cited) for n in range(count)]


@pytest.mark.parametrize(
    ("settings", "mode"),
    [
        ({"review": "auto"}, "fix"),
        ({"review": "unproven"}, "fix"),
        ({"review": "never"}, "never"),
        ({"review": "never", "final_review": "list"}, "list"),
        ({"review": "auto", "agent_cmd": "x"}, "never"),
        ({"review": "auto", "story": "1"}, "never"),
        ({"review": "auto", "ids": ["1"]}, "never"),
        ({"review": "always", "mode": "task"}, "never"),
    ],
)
def test_which_runs_have_one(settings, mode):
    assert final_review.mode_of(run_of(**settings)) == mode


def test_a_reviewer_that_never_relents_gets_two_rounds_of_five():
    run = run_of(review="auto")
    readings = 0
    while final_review.is_due(finished(run)):
        reading(run, *gaps(30))
        readings += 1
    assert readings == 3
    assert len(run.plan.steps) == 3 + 10
    assert len(open_gaps(run)) == 11
    assert "20 more" in open_gaps(run)[-1]


def test_a_gap_with_no_line_starts_no_work_and_stays_listed():
    run = finished(run_of(review="auto"))
    reading(run, *gaps(1, is_cited=False))
    reading(run)
    assert len(run.plan.steps) == 3
    assert "may be invented" in open_gaps(run)[0]


def test_list_adds_nothing():
    run = finished(run_of(review="auto", final_review="list"))
    reading(run, *gaps(1))
    assert len(run.plan.steps) == 3
    assert not final_review.is_due(run)


def test_once_pauses_before_a_follow_up():
    run = finished(run_of(review="auto", once=True))
    run.budget.spent.iterations = 3
    run.budget.pause_after = 4  # As after a resume that found only the final review left to do.
    reading(run, *gaps(1))
    assert not may_begin(run, 100)


def test_the_log_gives_an_added_story_back_to_its_own_plan_only():
    run = run_of()
    step = add_story(run, "Wire it in", "the person", ["It is called"], "Why")
    assert added_stories(run_of().plan, run.log_rows) == [(step, "ADDED")]
    assert added_stories(run_of(ids=["8", "9"]).plan, run.log_rows) == []


@pytest.mark.parametrize(
    ("asked_at", "line"),
    [
        ("plans/TODO.md:2", "plans/TODO.md:2"),
        ("./plans/TODO.md:1-2", "plans/TODO.md:1"),
        ("TODO.md:2", "plans/TODO.md:2"),
        ("plans/TODO.md:3", ""),
        ("plans/TODO.md:0", ""),
        ("plans/TODO.md", ""),
        ("other/TODO.md:1", ""),
        ("app.py:1", ""),
        (None, ""),
    ],
)
def test_a_gap_has_to_cite_a_line_of_the_plan(box, asked_at, line):
    texts = {"plans/TODO.md": box.write("plans/TODO.md", "one\fpage\r\ntwo\r\n")}
    box.write("app.py", "code")
    [gap] = read_gaps({"gaps": [{"title": "Wire it", "asked_at": asked_at}]}, texts, box.project)
    assert (gap.asked_at if gap.is_cited else "") == line


@pytest.mark.parametrize("answer", [{}, {"criteria": []}, {"gaps": "none"}, {"gaps": [{}]}])
def test_an_answer_that_is_no_list_of_gaps_is_no_verdict(answer):
    with pytest.raises(Refusal, match="no verdict"):
        read_gaps(answer, {}, Path())
