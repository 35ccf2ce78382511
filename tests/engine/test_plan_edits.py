"""What a run makes of edits to its plan's file. Story A has passed, and the others wait."""

import json

import pytest

from go_loop.engine import contract
from go_loop.engine.order import held, keep_going_would_help, ready
from go_loop.engine.plan_edits import follow_edits
from go_loop.engine.progress import Progress
from go_loop.engine.transitions import conclude, end, overrule
from go_loop.plans.registry import source_for
from go_loop.runs.plan.plan_file import breaches_in, read_in
from tests.support.runs import begun, run_of

TODO = "- [x] Add a basket\n- [ ] Bump vite\n- [ ] Cache prices\n"


def run_on(path, text):
    path.write_text(text)
    run = run_of()
    run.plan = source_for("prd", str(path)).read().plan
    run.steps = {step.id: Progress() for step in run.plan.steps}
    run.steps[run.plan.steps[0].id].status = "passed"
    return run


def edit(run, text):
    with open(run.plan.path, "w") as file:
        file.write(text)
    reading = read_in(run, run.tree)
    follow_edits(run, reading.plan, reading.skipped)
    return reading


def picture(run):
    words = []
    for step in run.plan.steps:
        progress = run.steps[step.id]
        state = progress.hold.edit if progress.is_held else progress.status
        words.append(f"{'+' if step.added_by else ''}{step.title[0]} {state}")
    return ", ".join(words)


@pytest.fixture
def run(tmp_path):
    return run_on(tmp_path / "TODO.md", TODO)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("prices\n", "prices\n- [ ] Docs\n", "A passed, B pending, C pending, +D pending"),
        ("prices\n", "prices\n- [x] Docs\n", "A passed, B pending, C pending, +D pending"),
        ("vite\n", "vite\n- [ ] Docs\n", "A passed, B pending, +D pending, C pending"),
        ("Bump vite", "Drop types", "A passed, B changed, C pending"),
        ("[ ] Bump vite", "[x] Drop types", "A passed, B changed, C pending"),
        ("Bump vite", "Docs\n- [ ] Bump vite to 6", "A passed, +D pending, B changed, C pending"),
        ("- [ ] Bump vite\n", "", "A passed, B deleted, C pending"),
        ("[ ] Bump", "[ ]* Bump", "A passed, B deleted, C pending"),
        ("vite\n", "vite\n  - [ ] And vitest\n", "A passed, B changed, C pending"),
        ("vite\n", "vite\n  A note.\n", "A passed, B pending, C pending"),
        ("[ ] Bump", "[x] Bump", "A passed, B pending, C pending"),
    ],
)
def test_an_edit_adds_or_holds_and_is_not_objected_to(run, old, new, expected):
    reading = edit(run, TODO.replace(old, new))
    assert picture(run) == expected
    assert breaches_in(run, run.tree, reading) == []


def test_another_plan_in_the_same_file_is_not_taken_up(run):
    edit(run, "- [ ] W\n- [ ] X\n- [ ] Y\n- [ ] Z\n")
    assert len(run.steps) == 3


def test_others_go_on_and_then_the_run_pauses(run):
    edit(run, TODO.replace("Bump vite", "Drop types"))
    [other] = ready(run)
    assert other.title == "Cache prices"
    run.steps[other.id].status = "passed"
    conclude(run, 100)
    assert run.status == "paused"


def test_an_edit_that_is_undone_holds_nothing(run):
    edit(run, TODO.replace("Bump vite", "Drop types"))
    edit(run, TODO)
    assert held(run) == []


def test_rewording_the_story_under_way_is_objected_to_and_adds_nothing(run):
    begun(run, run.plan.steps[1])
    reading = edit(run, TODO.replace("Bump vite", "Drop types"))
    [breach] = breaches_in(run, run.tree, reading)
    assert breach.endswith('title changed from "Bump vite" to "Drop types"')
    assert picture(run) == "A passed, B active, C pending"


@pytest.mark.parametrize("status", ["skipped", "accepted"])
def test_dismissing_a_held_story_settles_its_edit_and_hides_no_later_one(run, status):
    edit(run, TODO.replace("Bump vite", "Drop types"))
    overrule(run, run.plan.steps[1], status, 100)
    reading = edit(run, TODO.replace("Bump vite", "Drop types\n- [ ] Bump vitest"))
    assert breaches_in(run, run.tree, reading) == []
    assert [step.title for step in run.plan.steps if step.added_by] == ["Bump vitest"]


def prd(*more, **second):
    stories = [{"id": "1", "title": "A"}, {"id": "2", "title": "B", **second}, *more]
    return json.dumps({"stories": [{"passes": False, **story} for story in stories]})


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"verify": "true"}, "changed"),
        ({"acceptanceCriteria": ["Less"]}, "changed"),
        ({"description": "Less"}, "changed"),
        ({"status": "cancelled"}, "set aside"),
        ({"notes": "Seen"}, "pending"),
    ],
)
def test_which_fields_of_a_prd_hold_a_story(tmp_path, fields, expected):
    run = run_on(tmp_path / "prd.json", prd())
    edit(run, prd(**fields))
    assert picture(run) == f"A passed, B {expected}"


def test_a_new_story_chooses_no_command_or_model_until_a_reload(tmp_path):
    run = run_on(tmp_path / "prd.json", prd())
    text = prd({"id": "3", "title": "C", "verify": "make ship", "model": "dear"})
    edit(run, text)
    reading = edit(run, text)
    assert held(run) == []
    assert run.other_checks == []
    assert run.step("3").model == ""
    assert contract.differences(run, reading.plan, set()) == [
        "story #3 brings a command: make ship"
    ]
    contract.adopt(run, reading.plan, set(), set(), trust_marks=False)
    assert run.other_checks == ["make ship"]
    assert run.step("3").added_by == "an edit of the plan"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, True),
        ({"keep_going": True}, False),
        ({"ids": ("1",)}, False),
        ({"needs": {"2": ["1"], "3": ["1"]}}, False),
    ],
)
def test_when_keep_going_would_help(options, expected):
    run, step = begun(run_of(**options))
    run.steps[step.id].snag.kind = "blocked"
    end(run, "blocked", "no key", 100)
    assert keep_going_would_help(run) is expected


@pytest.mark.parametrize(("more", "is_listed"), [("  - [ ] With a limit\n", True), ("", False)])
def test_a_passed_story_that_gains_a_criterion_is_listed(box, more, is_listed):
    run = run_on(box.project / "TODO.md", TODO)
    reading = edit(run, TODO.replace("basket\n", f"basket\n{more}"))

    contract.adopt(run, reading.plan, reading.done, reading.skipped, trust_marks=False)

    assert bool(run.steps[run.plan.steps[0].id].result.to_check) == is_listed
