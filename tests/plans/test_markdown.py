from textwrap import dedent

import pytest

from go_loop.engine.errors import Refusal
from go_loop.plans.registry import source_for, source_of

SPEC_KIT = """\
# Tasks: Loans

Dates are in UTC.

```
- [ ] T000 A sample
```

## Phase 1: Setup

**Purpose**: a table to write to.

- [X] T001 Make the table
- [ ] T002 [P] [US1] Write a failing test
- [ ] T003 [P] Write the model
- [ ] T003b (Optional) Add an index

## Phase 2: Lending

### Models

- [ ] **T004** [P1] Lend a book

## Verification

- [ ] It looks right
"""
KIRO = """\
# Plan

- [x] 1. Storage
  - Keep it in one file
- [x] 1.1 Read
- [-] 1.2 Write
  - _Requirements: 2.1_
- [ ]* 1.3 Fuzz it
- [ ] 2. Commands
  - [x] 2.1 List
- [ ] 3. Ship
"""
OPENSPEC = "## 1. Core\n- [x] 1.1 One\n- [~] 1.2b Two\n## 1a. Validation\n- [ ] 1a.1 Three\n"
HEADINGS = """\
# Cache

## Validation Commands

- `make test`

### Task 1: Store

- [x] Write it
- [ ] Test it

```sh
# Task 9: not a heading
make store
```

### Task 2: Expire

- [x] Write it

## Post-Completion

- [ ] Tell the team
"""
STEPS = "# Plan\n\n## Step 1: Add\nText.\n\n## Step 2: Wire ✅\n\n## Verification\n- [ ] It runs\n"


@pytest.fixture
def read(box):
    return lambda text, unit="", name="plan.md": source_for(
        "prd", str(box.write(name, text)), unit
    ).read()


def outline(reading):
    marks = dict.fromkeys(reading.done, "+") | dict.fromkeys(reading.skipped, "-")
    return " ".join(step.id + marks.get(step.id, "") for step in reading.plan.steps)


@pytest.mark.parametrize(
    ("text", "usual", "tasks", "sections"),
    [
        (SPEC_KIT, "section", "T001+ T002 T003 T003b- T004", "1 2"),
        (KIRO, "section", "1.1+ 1.2 2.1+ 3", "1 2+ 3"),
        (OPENSPEC, "section", "1.1+ 1.2b 1a.1", "1 1a"),
        (HEADINGS, "task", "1 2+", "1 2+"),
        (STEPS, "task", "1 2+", "1 2+"),
        ("## Phase 1\n### US-1: A\n- [x] a\n### US-2: B\n- [ ] b\n", "task", "US-1+ US-2", "1"),
        ("## 1. A\n- **Task:** a **[COMPLETE]**\n## 2. B\n- **Task:** b\n", "task", *["1+ 2"] * 2),
        ("## [x] Task 1: A\n## [ ] Task 2: B\n", "task", "1+ 2", "1+ 2"),
        ("## Phase 1: A\ntext\n## Phase 2: B\ntext\n", "task", "1 2", "1 2"),
    ],
)
def test_each_structure_in_each_unit(read, text, usual, tasks, sections):
    assert read(text).plan.unit == usual
    assert outline(read(text, "task")) == tasks
    assert outline(read(text, "section")) == sections


@pytest.mark.parametrize(
    "text",
    [
        "- [x] One\n- [ ] Two\n",
        "1. [X] One\r\n2. [] Two",
        "* [✓] One\r* [~] Two\r",
        "+\xa0[x]\xa0One\n+ [\xa0] **Two** <!-- soon -->\n",
        "- [ x] One ✅\n- [/] Two\n\n> - [ ] Quoted\n",
        "---\ntitle: not: YAML\n---\n- Area\n\t- [x] One\n\t- [ ] Two\n",
        "---\n- [x] One\n\n---\n- [ ] Two\n- [link](url)\n- [P] means parallel\n",
        "## Steps\n1. One (done)\n2. Two\n",
    ],
)
def test_a_checklist_as_people_type_it(read, text):
    reading = read(text)
    assert [step.title for step in reading.plan.steps] == ["One", "Two"]
    assert outline(reading) == outline(read("- [x] One\n- [ ] Two\n"))


def test_an_accent_gives_the_same_id_however_it_is_stored(read):
    assert outline(read("- [ ] Cafe\u0301")) == outline(read("- [ ] Caf\xe9"))


def test_every_box_that_is_not_work_is_listed_with_its_reason(read):
    def left_out(text):
        return [(box.line, box.reason) for box in read(text, "task").plan.left_out]

    assert left_out(SPEC_KIT) == [
        (6, "in a code block"),
        (16, 'marked "Optional"'),
        (26, "in a list with no task ids"),
    ]
    parent = "a parent; its subtasks decide"
    assert left_out(KIRO) == [(3, parent), (8, "optional (*)"), (9, parent)]
    assert left_out(HEADINGS) == [(23, 'marked "Post-Completion"')]
    assert left_out("- [x] A\n  - [ ] B\n\n-[ ] C\n\n<!--\n- [ ] D\n-->\n| [ ] | E |\n") == [
        (2, "part of a task that is ticked"),
        (4, "not a list item with text"),
        (7, "in HTML"),
        (9, "not a list item with text"),
    ]


@pytest.mark.parametrize(
    ("text", "is_set_aside"),
    [
        ("## Deferred to 2.0\n- [ ] A", True),
        ("## Phase 2: Extras (Future)\n- [ ] A", True),
        ("## Phase 2: Future work\n- [ ] A", True),
        ("- [ ] Optional: add colour", True),
        ("- [ ] ~~Add colour~~", True),
        ("## Out of scope\nB\n### Task 1\n- [ ] A", False),
        ("# Future work\n- [ ] A", False),
        ("## Deferred loading\n- [ ] A", False),
        ("- [ ] Make the port optional", False),
        ("- [ ] Take a name, an age (optional) and a town", False),
    ],
)
def test_only_a_remark_sets_work_aside(read, text, is_set_aside):
    assert bool(read(text).skipped) == is_set_aside


def test_a_story_has_its_whole_text_and_its_open_boxes_as_criteria(read):
    plan = read(HEADINGS).plan
    assert plan.steps[0].description == dedent("""\
        ### Task 1: Store

        - Write it
        - Test it

        ```sh
        # Task 9: not a heading
        make store
        ```""")
    assert plan.steps[0].criteria == ["Test it"]
    assert plan.steps[0].details == ["done already: Write it"]
    assert plan.preamble == "# Cache\n\n## Validation Commands\n\n- `make test`"
    assert plan.not_run == ["make test"]
    assert plan.verify == []
    assert plan.steps[0].verify == []
    assert "_Requirements: 2.1_" in read(KIRO).plan.steps[0].description


def test_a_task_gets_its_section_and_the_documents_beside_the_plan(read, box):
    spec, design = box.write("001-loans/spec.md", "s"), box.write("001-loans/design.md", "d")
    box.write("001-loans/other.md", "o")
    plan = read(SPEC_KIT, "task", "001-loans/tasks.md").plan
    assert plan.steps[1].details == [
        "part of: Phase 1: Setup",
        "## Phase 1: Setup\n\n**Purpose**: a table to write to.",
    ]
    assert plan.name == "001-loans"
    assert plan.spec == str(spec)
    assert plan.documents == [str(design)]


def test_neighbours_tagged_p_run_together(read):
    needs = [step.needs for step in read(SPEC_KIT, "task").plan.steps]
    assert needs == [[], ["T001"], ["T001"], ["T002", "T003"], ["T002", "T003", "T003b"]]


def test_front_matter_gives_settings_and_the_option_beats_it(read):
    text = "---\r\nverify: [make a, make b]\r\nbranch: x\r\nunit: task\r\n---\r\n" + OPENSPEC
    plan = read(text).plan
    assert plan.verify == ["make a", "make b"]
    assert plan.branch == "x"
    assert plan.unit == "task"
    assert read(text, "section").plan.unit == "section"


def test_boxes_for_a_person_are_noticed(read):
    text = "## 1. A\n- [ ] 1.1 Add a manual mode\n- [ ] 1.2 Manually test it on a phone\n"
    assert read(text).plan.steps[0].by_hand == ["1.2 Manually test it on a phone"]


def test_ids_survive_insertions_even_of_the_same_id_or_title(read, box):
    text = "## A\n- [ ] Test\n- [ ] AB-1 x\n- [ ] AB-1 y\n## B\n- [ ] Test\n"
    plan = read(text).plan
    ids = [step.id for step in plan.steps]
    assert len(set(ids)) == 4
    assert [step.id for step in read("- [ ] New\n" + text).plan.steps[1:]] == ids
    box.write("plan.md", "## New\n- [ ] Test\n- [ ] AB-1 z\n" + text)
    now = [step.id for step in source_of(plan).read().plan.steps]
    assert now[2:] == ids
    assert len(set(now)) == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no steps.*--prompt-file.*/go-prd"),
        ("# Idea\n\nMake it faster.\n\n1. It is slow\n", "no steps"),
        ("```\n- [ ] A\n```\n", "line 2 is in a code block"),
        ("---\nunit: page\n---\n- [ ] A\n", "unit is 'page'"),
        ("---\nverify: a: b\n---\n- [ ] A\n", "broken YAML at line 2"),
        ("---\nverify: 3\n---\n- [ ] A\n", "no command"),
        ("- [ ] A\n" * 10_001, "more than 10,000 stories"),
        ("- [ ] A\n" * 100_001, "more than 100,000 boxes"),
        ("\n" * 250_001, "more than 250,000 lines"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_file_and_the_cause(read, text, message):
    with pytest.raises(Refusal, match=rf"plan\.md: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    "rest", ["\n| Task | Status |\n|---|---|\n| Write the guide | todo |\n", "- Write the guide\n"]
)
def test_open_work_beside_ticked_boxes_is_a_doubt(read, rest):
    phases = "## Phase 1: Parser\n- [x] Add a parser\n\n## Phase 2: Docs\n- [x] Add a readme\n"

    plan = read(phases + rest).plan

    assert "Write the guide" in " ".join(plan.doubts)


def test_a_tick_in_part_is_not_done(read):
    table = "| Task | Status |\n|---|---|\n| Add a parser | ✅ |\n| Add a lexer | ✅ partly |\n"

    assert len(read(table).done) == 1
