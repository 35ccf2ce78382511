import json
import re
import subprocess
import sys

import jsonschema
import pytest

from go_loop.engine.errors import Refusal
from go_loop.engine.order import unblocked
from go_loop.engine.plan import Flag, Step
from go_loop.plans.prd.reader import read_prd
from tests.support.sandbox import REPO

MANUAL = re.findall(r"```json\n(.*?)```", (REPO / "docs/prd-format.md").read_text(), re.S)[0]
SCHEMA = json.loads((REPO / "docs/prd.schema.json").read_text())


def story(id, **fields):
    return {"id": id, "title": f"Build {id}", **fields}


A, B, C = story("A"), story("B"), story("C")


@pytest.fixture
def read(box):
    return lambda content, name="prd.json": read_prd(box.write(name, content))


def ids(prd):
    return [step.id for step in prd.plan.steps]


def test_the_prd_in_the_manual(box, read):
    spec = box.write("plans/lending/spec.md", "")
    prd = read(MANUAL, "plans/lending/prd.json")
    plan = prd.plan
    assert plan.mode == "prd"
    assert plan.name == "lending"
    assert plan.title == "Lend books"
    assert plan.path == str(spec.with_name("prd.json"))
    assert plan.spec == str(spec)
    assert plan.verify == ["pytest"]
    assert plan.branch == "lending"
    assert plan.declares_needs is True
    assert plan.notes == ["notes: Keep all dates in UTC."]
    assert plan.steps[1] == Step(
        id="2",
        title="Return a book",
        criteria=["A returned book can be lent again"],
        details=["category: loans"],
        verify=["pytest tests/test_returns.py"],
        needs=["1"],
    )
    assert prd.done == {"1"}
    assert prd.skipped == set()


def test_the_schema():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    valid = jsonschema.Draft202012Validator(SCHEMA).is_valid
    good = story(1, passes=False)
    assert valid(json.loads(MANUAL))
    assert valid({"userStories": [good]})
    assert not valid({"stories": []})
    assert not valid({"stories": [good], "userStories": [good]})
    assert not valid({"stories": [story(1, passes="no")]})
    assert not valid({"stories": [good], "verify": 3})


@pytest.mark.parametrize(
    "document",
    [
        [A, B],
        {"User Stories": [A, B]},
        {"features": ["fast", "small"], "user_stories": [A, B]},
        {"features": [{"name": "Speed"}], "stories": [A, B]},
        {"phases": [story("P")], "features": [A, B], "history": [story("H")]},
        {"stories": [], "tasks": [A, B]},
        {"phases": [{"tasks": [A]}, {"name": "Later"}, {"tasks": [B]}]},
        {"milestones": [{"epics": [{"stories": [A]}, {"items": [B]}]}]},
        {"phases": {"one": {"tasks": [A]}, "two": {"tasks": [B]}}},
        {"phases": [story("A", tasks=["dig"]), story("B", tasks=["fill"])]},
        {"features": [story("F", status="todo", stories=[A, B])]},
        {"features": [story("F", tasks=[A, B])]},
        {"features": [story("F", tasks=[A]), story("B", passes=True)]},
        {"features": [story("A", passes=False, tasks=[C]), B]},
        {"stories": [story("A", tasks=[story("C", passes=True)]), B]},
        {"stories": [story("F", stories=[A, B])]},
        {"stories": {"A": {"title": "One"}, "B": {"title": "Two"}}},
        {"prd": {"stories": [A, B]}},
        {"setupStories": [A], "userStories": [B]},
        {"chores": [story("A", done=False), B], "authors": [{"name": "Kim"}]},
    ],
    ids=str,
)
def test_shapes(read, document):
    assert ids(read(document)) == ["A", "B"]


def test_ids_are_text_and_missing_ones_count_in_file_order(read):
    text = '[{"id": 1.10, "name": "a"}, {"id": 1.1, "story": "b"}, {"task": "c", "priority": 1}]'
    assert ids(read(text)) == ["#3", "1.10", "1.1"]


@pytest.mark.parametrize(
    ("priorities", "order"),
    [
        ([10, "9", 0, 9], "2130"),
        (["low", "Critical", "med", "HIGH"], "1320"),
        (["P2-Medium", "P0", "p1"], "120"),
        ([None, "someday", 5], "201"),
        ([2, "low", 1, "high"], "2301"),
    ],
)
def test_priorities(read, priorities, order):
    assert ids(read([story(n, priority=p) for n, p in enumerate(priorities)])) == list(order)


def test_phases_come_before_priorities(read):
    first = {"name": "Base", "tasks": [story("B", priority=9), story("A", priority=8)]}
    prd = read({"phases": [first, {"tasks": [story("C", priority=1)]}]})
    assert ids(prd) == ["A", "B", "C"]
    assert prd.plan.steps[0].details == ["part of: Base"]


@pytest.mark.parametrize(
    ("fields", "state"),
    [
        *[({"passes": value}, "done") for value in (True, "true", "TRUE", 1, "yes")],
        *[({"passes": value}, "open") for value in (False, "false", 0, None, "", [1], 2)],
        *[({"status": word}, "done") for word in ("Done", "dev done", "✅ COMPLETED", "✅")],
        *[({"status": word}, "open") for word in ("not done", "undone", "incomplete", "!done")],
        *[({"status": word}, "open") for word in ("almost done", "done?", "review", 1, "❌")],
        *[({"status": word}, "skipped") for word in ("Cancelled", "deferred", "won't fix")],
        ({"Completed": True}, "done"),
        ({"passes": False, "completed": True, "status": "done"}, "open"),
        ({"passes": True, "status": "todo"}, "done"),
        ({"passes": False, "skip": True}, "skipped"),
        ({"passes": False, "status": "skipped"}, "skipped"),
        ({"passes": True, "cancelled": True}, "done"),
        ({"skip": False}, "open"),
    ],
    ids=str,
)
def test_states(read, fields, state):
    prd = read([story("A", **fields)])
    assert bool(prd.done) == (state == "done")
    assert bool(prd.skipped) == (state == "skipped")


def test_a_deferred_list_or_phase_sets_its_stories_aside(read):
    assert read({"stories": [A], "deferredStories": [B]}).skipped == {"B"}
    assert read({"phases": [{"status": "cancelled", "tasks": [A]}, {"tasks": [B]}]}).skipped == {
        "A"
    }


@pytest.mark.parametrize(
    ("own", "sibling", "flag"),
    [
        ({}, {}, Flag()),
        ({}, {"Passed": True}, Flag("Passed")),
        ({}, {"status": "cancelled"}, Flag("status", '"done"', '"todo"')),
        ({"status": "wip"}, {"status": "shipped"}, Flag("status", '"shipped"', '"wip"')),
        ({"status": "done"}, {"status": "open"}, Flag("status", '"done"', '"open"')),
        ({"status": "TODO"}, {"passes": True}, Flag("status", '"DONE"', '"TODO"')),
        ({"passes": "False"}, {}, Flag("passes", '"True"', '"False"')),
        ({"passes": 0}, {}, Flag("passes", "1", "0")),
        ({"passes": ""}, {}, Flag("passes", "true", '""')),
    ],
)
def test_the_flag_is_the_files_own(read, own, sibling, flag):
    assert read([story("A", **own), story("B", **sibling)]).plan.steps[0].flag == flag


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"steps": ["[ ] dig"]}, {"steps": ["[x] dig"], "notes": "easy"}),
        ({"steps": ["dig"]}, {"steps": [{"text": "dig", "completed": True, "note": "easy"}]}),
        ({"acceptance": ["dig"]}, {"acceptance": ["dig ✅"], "verification": "I looked"}),
        ({"subtasks": [{"id": 1, "name": "dig"}]}, {"subtasks": [{"name": "dig", "done": True}]}),
        ({"criteria": {"dig": False}}, {"criteria": {"dig": True, "notes": "easy"}}),
        ({"acceptance_criteria": "dig"}, {"acceptance_criteria": {"functional": ["dig"]}}),
    ],
)
def test_ticks_and_notes_leave_criteria_alone(read, before, after):
    for fields in (before, after):
        assert read([story("A", **fields)]).plan.steps[0].criteria == ["dig"]


def test_what_the_agent_is_shown(read):
    item = {"description": "Dig\nDeeply", "files": ["a", "b"], "notes": "", "model": "opus"}
    item |= {"status": "todo", "updatedAt": "today", "testCommands": ["look at it"]}
    top = {"$schema": "x", "rules": {"tabs": False}, "qualityGates": ["be nice"]}
    plan = read({**top, "prd": {"verifyCommand": "make", "tasks": [item]}}).plan
    step = plan.steps[0]
    assert step.title == "Dig"
    assert step.description == "Dig\nDeeply"
    assert step.model == "opus"
    assert step.details == ["files: a; b"]
    assert step.not_run == ["look at it"]
    assert step.verify == []
    assert plan.notes == ["rules: tabs: false"]
    assert plan.not_run == ["be nice"]
    assert plan.verify == ["make"]
    assert plan.declares_needs is False


def test_notes_are_bounded_and_rules_come_first(read):
    notes = read(
        {**{f"k{n}": "x" * 9000 for n in range(50)}, "rules": "r", "tasks": [A]}
    ).plan.notes
    assert notes[0] == "rules: r"
    assert len("".join(notes)) < 9000


@pytest.mark.parametrize(
    "fields",
    [
        {"dependsOn": [1, "B", "1"]},
        {"depends_on": "1, b"},
        {"dependencies": [{"id": 1}, "Build B", "none"]},
    ],
)
def test_dependencies(read, fields):
    assert read([story("A", **fields), story(1), B]).plan.steps[0].needs == ["1", "B"]


@pytest.mark.parametrize("name", ["P1", "p1", "Phase 1: Base", "Phase 1", "phase P1"])
def test_a_dependency_on_a_phase_means_its_stories(read, name):
    first = {"id": "P1", "name": "Phase 1: Base", "epics": [{"stories": [A]}, {"stories": [B]}]}
    plan = read({"phases": [first, {"stories": [story("C", dependsOn=[name])]}]}).plan
    assert [step.needs for step in plan.steps] == [[], [], ["A", "B"]]


def test_the_dependencies_of_a_phase_hold_for_its_stories(read):
    phases = [
        {"id": 1, "dependsOn": [2, "Later"], "tasks": [story(2), story(3)]},
        {"id": 2, "dependencies": ["Design sign-off"], "tasks": [story(1), A]},
        {"name": "Later"},
    ]
    plan = read({"phases": phases}).plan
    assert [step.needs for step in plan.steps] == [["1", "A"], ["1", "A", "2"], [], ["1"]]
    assert [step.id for step in unblocked(plan, ())] == ["1"]


def test_a_story_may_wait_for_the_rest_of_its_phase(read):
    prd = read({"phases": {"base": {"tasks": [story("A", dependsOn="base"), B]}}})
    assert prd.plan.steps[0].needs == ["B"]


def test_huge_phases_that_need_each_other_are_refused(read):
    one, two = ([story(f"{phase}{n}") for n in range(5000)] for phase in "ab")
    phases = [{"id": "P1", "tasks": one}, {"dependsOn": "P1", "tasks": two}]
    with pytest.raises(Refusal, match=r"phases\[1\].* whole phases .* 250,000 pairs"):
        read({"phases": phases})


@pytest.mark.parametrize("key", ["stories", "subStories", "children"])
@pytest.mark.parametrize("passes", [True, False])
def test_a_story_and_the_stories_within_it_each_have_their_own_flag(read, key, passes):
    parent = story("A", passes=passes, **{key: [story("B", passes=not passes)]})
    prd = read({"stories": [parent]})
    assert ids(prd) == ["B", "A"]
    assert prd.done == {"A" if passes else "B"}
    assert [step.details for step in prd.plan.steps] == [["part of: Build A"], []]


def test_stories_within_a_story_share_its_priority_needs_and_fate(read):
    parent = story("A", status="cancelled", priority=2, dependsOn="C", stories=[B])
    prd = read({"stories": [story("D", priority=3), parent, story("C", priority=1)]})
    assert ids(prd) == ["C", "B", "A", "D"]
    assert prd.skipped == {"A", "B"}
    assert [step.needs for step in prd.plan.steps[1:3]] == [["C"], ["C", "B"]]


@pytest.mark.parametrize(
    ("beside", "place"),
    [
        ({"bugs": [story("B", acceptanceCriteria=["x"], status="todo")]}, "bugs"),
        ({"bugs": [B]}, "bugs"),
        ({"polish": [story("B", acceptance="x", status="triage")]}, "polish"),
        ({"polish": {"B": {"title": "x", "status": "todo", "criteria": "y"}}}, "polish"),
        ({"next": {"stories": [B]}}, "next.stories"),
        ({"phases": [{"bugs": [story("B", status="todo")]}]}, "phases[0].bugs"),
    ],
    ids=str,
)
def test_open_work_beside_the_stories_is_refused(read, beside, place):
    done = {"stories": [story("A", status="done")]}
    with pytest.raises(Refusal, match=f"two story lists, stories and {re.escape(place)}\\."):
        read(done | beside)
    with pytest.raises(Refusal, match="two story lists"):
        read({"epics": [done], **beside})


@pytest.mark.parametrize(
    "beside",
    [
        {"risks": [story("R", status="open")], "openQuestions": [story("Q", status="pending")]},
        {"milestones": [story("M", status="pending")]},
        {"userFlows": [story("F", steps=["Log in"])]},
        {"services": [story("S", status="active")]},
        {"bugs": [story("B", status="closed"), story("C", status="wontfix")]},
        {"dataModel": {"todo": {"id": "uuid", "title": "string", "completed": "boolean"}}},
        {"seedData": [story(1, completed=False)], "files": [{"name": "a", "status": "new"}]},
        {"knownIssues": [story("K", status="open")]},
        {"futureIdeas": [story("I", status="todo")]},
    ],
    ids=str,
)
def test_notes_with_ids_and_statuses_are_no_rivals(read, beside):
    assert ids(read({"stories": [A], **beside})) == ["A"]


def test_an_empty_dependency_key_declares_needs(read):
    assert read([story("A", dependsOn=[]), B]).plan.declares_needs


@pytest.mark.parametrize(
    ("top", "file", "name"),
    [
        ({"title": "Other"}, "plans/Dark Mode/prd.json", "dark-mode"),
        ({"project": {"name": "Cafe\u0301: App!"}}, "plans/prd.json", "café-app"),
        ({"branchName": "work/dark"}, "prd.json", "dark"),
        ({"title": "!"}, "todo_list.json", "todo-list"),
    ],
)
def test_names(read, top, file, name):
    assert read({**top, "stories": [A]}, file).plan.name == name


def test_the_spec_is_found_from_the_root_too(box, read):
    spec = str(box.write("docs/x.md", ""))
    assert read({"source_spec": "docs/x.md", "tasks": [A]}, "plans/x/prd.json").plan.spec == spec
    missing = read({"source_spec": "gone.md", "tasks": [A]}).plan
    assert missing.spec == ""
    assert missing.notes == ["source_spec: gone.md"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_file_as_people_save_it(box, encoding):
    text = '// "top\r\n{"Stories": [ /* ] */\r\n{"ID": 1, "Title": "é, ] // /* #", # x\r\n},\r\n],}'
    path = box.project / "prd.json"
    path.write_bytes(text.encode(encoding))
    assert read_prd(path).plan.steps == [Step("1", "é, ] // /* #")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n", "the file is empty"),
        ('// note\n[{"title": "a"},\n  ...\n]', "line 3, column 3 ('...')"),
        ('[{"title": "a", "passes": true}', "line 1, column 32 (the end)"),
        ("[" * 100_000, "nested too deeply"),
        ("7", "no stories"),
        ({"stories": []}, "no stories"),
        ({"stories": ["dig"]}, "no stories"),
        ({"stories": [], "phases": [A], "deferredStories": [B]}, "no stories"),
        ({"stories": [A, "dig"]}, "stories[1] is no story"),
        ([A, {}], "story #2 ([1]) does not say what to do"),
        ({"tasks": [story(1), story("1")]}, "duplicate id 1, at tasks[0] and tasks[1]"),
        ({"stories": [A], "tasks": [B]}, "two story lists, stories and tasks"),
        ({"stories": [A], "bugs": [story("B", passes=False)]}, "lists, stories and bugs"),
        ('{"stories": [{"title": "a"}], "stories": [{"title": "b"}]}', '"stories" is given twice'),
        ([story("A", dependsOn=["Z"])], "story A ([0]) depends on Z"),
        ({"epics": [{"dependsOn": "Z", "tasks": [A]}]}, "epics[0] depends on Z, which names no"),
        (
            {"epics": [story("E", deps="F", tasks=[A]), story("F", deps="E", tasks=[B])]},
            "cycle: A needs B needs A",
        ),
        ([story("A", dependsOn=["A"])], "cycle: A needs A"),
        (
            [story("A", deps=["B"]), story("B", deps=["C"]), story("C", deps=["A"])],
            "cycle: A needs B needs C needs A",
        ),
        ([story("A", verify=True)], 'story A ([0]) has a "verify" that is no command'),
        ([{}] * 10_001, "more than 10,000 stories"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_refusals(read, content, message):
    with pytest.raises(Refusal, match=rf"prd\.json: .*{re.escape(message)}"):
        read(content)


def test_what_is_no_readable_file(box):
    big = box.write("big.json", " " * (10 * 1024 * 1024 + 1))
    for path, message in [(big, "10 MB"), (box.project, "not a file"), (big / "x", "Cannot read")]:
        with pytest.raises(Refusal, match=message):
            read_prd(path)


def loaded_by(modules):
    code = f"import {modules}, sys; print(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", code], cwd=REPO, text=True).split()


def test_hooks_pay_for_no_third_party_import():
    loaded = loaded_by("go_loop.plans.registry, go_loop.session.events.stop")
    assert "go_loop.plans.prd.reader" in loaded
    assert not {"paho", "click", "git", "rich", "http", "ssl"} & set(loaded)


def test_a_refeed_loads_nothing_that_only_an_ending_needs():
    loaded = loaded_by("go_loop.session.events.stop")
    assert not {"go_loop.engine.summaries", "datetime"} & set(loaded)


def test_text_is_made_printable_but_commands_are_kept_as_written(read):
    item = {"title": "\x1b[32mDig\xa0deep\x1b[0m\0\ud800", "verify": "grep '\xa0' a"}
    step = read([item]).plan.steps[0]
    assert step.title == "Dig deep"
    assert step.verify == ["grep '\xa0' a"]
