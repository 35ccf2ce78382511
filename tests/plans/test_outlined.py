"""Checking a model's outline, and reading and marking a plan by it."""

import pytest

from go_loop.engine.errors import Refusal
from go_loop.plans.outlined.answer import outline_from
from go_loop.plans.outlined.page import Page
from go_loop.plans.outlined.prompt import outline_prompt
from go_loop.plans.outlined.source import OutlinedPlan
from go_loop.plans.registry import source_of
from tests.support.outlines import outline, story

PLAN = """\
# Library
Loans last three weeks.

## Lending
Store each *loan*.
- [x] Add the table
- [~] Add the *form*

## Renewals
Allow two.
Run `touch never-run`.

## Questions
- [x] Which database?
"""
ANSWER = outline(story(4, 7), story(9, 11), not_work=[(1, 2), (13, 14)])


def read(box, answer=ANSWER, text=PLAN):
    path = box.write("plan.md", text)
    return OutlinedPlan(str(path), outline_from(answer, Page(text))).read()


def after_edit(box, old, new):
    first = read(box)
    assert old in PLAN
    box.write("plan.md", PLAN.replace(old, new))
    return first, source_of(first.plan).read()


def terms(reading):
    return [(step.id, step.title, step.boxes) for step in reading.plan.steps]


def unread_work(reading):
    return [each.title for each in reading.plan.other_sections if each.looks_like_work]


def test_a_story_is_the_files_own_text(box):
    lending, renewals = read(box).plan.steps
    assert lending.title == "Lending"
    assert lending.criteria == ["Add the *form*"]
    assert renewals.description == "## Renewals\nAllow two.\nRun `touch never-run`."
    assert renewals.has_no_mark
    assert not renewals.verify


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({}, "gave no outline"),
        ({"stories": ["A"]}, "gave no outline"),
        (outline(not_work=[(1, 14)]), "finds no work"),
        (outline(story(1, 15)), "lines 1 to 15, but the file has 14"),
        (outline(story(0, 14)), "lines 0 to 14"),
        (outline(story(14, 1)), "lines 14 to 1"),
        (outline(story("1", 14)), "no number"),
        (outline(story(1, 9), story(9, 14)), "line 9 twice"),
        (outline(story(1, 7), not_work=[(13, 14)]), "leaves out line 9"),
        (outline(story(3, 3), not_work=[(1, 2), (4, 14)]), "at line 3 has no text"),
    ],
)
def test_an_outline_that_does_not_fit_is_refused(answer, message):
    with pytest.raises(Refusal, match=message):
        outline_from(answer, Page(PLAN))


@pytest.mark.parametrize(
    ("lines", "done_line", "is_done"),
    [
        ((9, 11), 10, True),
        ((13, 14), 14, True),
        ((13, 14), 0, False),  # A ticked box alone may be an answered question.
        ((4, 7), 6, False),  # It has an open box.
        ((9, 11), 7, False),  # The line is an open box.
        ((9, 11), 8, False),
        ((9, 11), 99, False),
        ((9, 11), -1, False),
        ((9, 11), True, False),
    ],
)
def test_done_needs_a_line_that_can_say_so_and_is_always_shown(box, lines, done_line, is_done):
    first, last = lines
    rest = [(a, b) for a, b in [(1, first - 1), (last + 1, 14)] if a <= b]
    reading = read(box, outline(story(first, last, done_line=done_line), not_work=rest))
    assert bool(reading.done) == is_done
    assert bool(reading.plan.steps[0].said_done) == is_done


def test_a_story_is_open_again_when_the_line_that_said_done_changes(box):
    text = "## Lending\nStore it.\nStatus: done\n"
    plan = read(box, outline(story(1, 3, done_line=3)), text).plan
    box.write("plan.md", text.replace("done", "broken"))
    assert not source_of(plan).read().done


def test_open_boxes_that_the_model_leaves_out_look_like_work(box):
    reading = read(box, outline(story(9, 11), not_work=[(1, 2), (4, 7), (13, 14)]))
    assert unread_work(reading) == ["Lending"]
    assert [each.line for each in reading.plan.left_out] == [7]


def test_a_story_over_other_lines_has_another_id(box):
    wider = read(box, outline(story(9, 14), not_work=[(1, 8)]))
    assert wider.plan.steps[0].id != read(box).plan.steps[1].id


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# Library", "\n\n# Library"),
        ("Allow two.", "Allow two.\nA note."),
        ("## Renewals", "## Renewals ✅"),
        (
            "- [x] Add the table\n- [~] Add the *form*",
            "\n* [x] Add the table\n* [~] Add the _form_",
        ),
        ("Add the *form*\n", "Add the *form*\n\n  A note.\n"),
        ("\n", "\r\n"),
    ],
)
def test_the_stories_outlive_an_edit(box, old, new):
    first, later = after_edit(box, old, new)
    assert terms(later) == terms(first)
    assert not unread_work(later)


@pytest.mark.parametrize("before", ["# Library", "## Renewals", "## Questions", "- [x] Which"])
def test_new_work_is_named_and_joins_no_story(box, before):
    first, later = after_edit(box, before, f"## Fines\nCharge them.\n\n{before}")
    assert [step.description for step in later.plan.steps] == [
        step.description for step in first.plan.steps
    ]
    assert unread_work(later) == ["Fines"]


def test_a_story_that_was_replaced_is_gone(box):
    _, later = after_edit(box, "## Renewals\nAllow two.", "## Fines\nCharge them.")
    assert [step.title for step in later.plan.steps] == ["Lending"]
    assert unread_work(later) == ["Fines"]


def test_a_huge_plan_is_not_sent():
    with pytest.raises(Refusal, match="up to 5,000 lines"):
        outline_prompt(Page("Text\n" * 5001), [])
