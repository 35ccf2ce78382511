"""The plans of Cursor, GSD and BMAD."""

import pytest

from go_loop.engine.errors import Refusal
from go_loop.plans.registry import source_for, source_of
from tests.support import project

CURSOR = """\
---
name: Library
todos:
  - id: lend
    content: Lend a book
    status: completed
  - id: renew
    content: "Renew: twice at most"
    status: pending
  - id: fine
    content: Charge a fine
    status: cancelled
---
# Library
Loans last three weeks.

## Step 1: Loans
"""
GSD = """\
<objective>
Lend books.
</objective>
```xml
<task type="auto"><name>An example</name></task>
```
<tasks>
<task type="auto">
  <name>Task 1: Lend a book</name>
  <action>Refuse if copies < 1 && none is due.</action>
  <verify>touch never-run</verify>
  <done>
    - A loan is stored
    - The last copy can be lent
  </done>
</task>
<!--
<task type="auto"><name>Given up</name></task>
-->
<task type="checkpoint:human-verify">
  <what-built>The loan form</what-built>
</task>
</tasks>
<success_criteria>No loan is lost.</success_criteria>
"""
SPRINT = """\
project: Library
development_status:
  epic-1: in-progress
  1-1-lend-a-book: done
  1-2-renew-2-books: review # waiting
  1-3-charge-a-fine: deferred
  epic-1-retrospective: optional
  epic-2: backlog
"""


def read(box, name, text, unit=""):
    return source_for("prd", str(box.write(name, text)), unit).read()


def titles(reading):
    return {step.id: step.title for step in reading.plan.steps}


def test_cursors_todos_are_the_stories_and_its_text_is_their_context(box):
    reading = read(box, "a.plan.md", CURSOR)
    assert list(titles(reading)) == ["lend", "renew", "fine"]
    assert reading.done == {"lend"}
    assert reading.skipped == {"fine"}
    assert "three weeks" in reading.plan.preamble


@pytest.mark.parametrize(
    ("before", "done", "after"), [("pending", True, "completed"), ("completed", False, "pending")]
)
def test_a_todo_gets_cursors_own_words(box, before, done, after):
    text = "---\ntodos:\n- content: A\n  status: {}\n---\n"
    plan = read(box, "a.plan.md", text.format(before)).plan
    source_of(plan).mark(plan.steps, done)
    assert box.read("a.plan.md") == text.format(after)


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        (CURSOR, "section"),
        ("---\ntodos: []\n---\n- [ ] A", ""),
        ("<task>\n\n- [ ] A\n\n</task>", ""),
        ('- [ ] A\n\n````\n```\n<task type="auto">\n</task>\n````', ""),
    ],
)
def test_what_only_resembles_them_is_markdown(box, text, unit):
    assert read(box, "plan.md", text, unit).plan.format == "markdown"


def test_gsd_tasks_are_the_stories(box):
    reading = read(box, "01-01-PLAN.md", GSD)
    lend, checkpoint = reading.plan.steps
    assert titles(reading) == {"1": "Task 1: Lend a book", "task-2": "The loan form"}
    assert lend.criteria == ["A loan is stored", "The last copy can be lent"]
    assert "copies < 1 && none" in lend.description
    assert not lend.verify
    assert checkpoint.by_hand == ["The loan form"]
    assert "No loan is lost" in reading.plan.preamble


def test_a_sprints_stories_leave_out_its_epics(box):
    box.write("1-2-renew-2-books.md", "# Renew")
    reading = read(box, "sprint-status.yaml", SPRINT)
    assert titles(reading) == {"1-1": "Lend a book", "1-2": "Renew 2 books", "1-3": "Charge a fine"}
    assert reading.done == {"1-1"}
    assert reading.skipped == {"1-3"}
    assert "Read 1-2-renew-2-books.md" in reading.plan.steps[1].details[0]
    assert [(each.line, each.title) for each in reading.plan.other_sections] == [(8, "epic-2")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.md", GSD.replace("</task>\n<!--", "<!--"), "line 8 has no end"),
        ("a.md", '<task type="auto">A</task> <task type="auto">B</task>', "line 1 has no end"),
        ("a.md", CURSOR.replace('"', ""), "broken YAML at line 8"),
        ("a.yaml", "development_status:\n  1-1-a:\n", "1-1-a has no status"),
        ("a.yaml", "development_status:\n  1-1-a: &s backlog\n  1-2-b: *s\n", "1-2-b has no"),
        ("a.yaml", "development_status: []\n", "has no keys"),
        ("a.yaml", "development_status:\n  epic-1: backlog\n", "no stories"),
    ],
)
def test_a_broken_one_is_refused(box, name, text, message):
    with pytest.raises(Refusal, match=message):
        read(box, name, text)


@pytest.mark.long
@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize(
    ("name", "text", "mark"),
    [
        ("a.plan.md", CURSOR, "sed -i s/pending/completed/ a.plan.md"),
        ("PLAN.md", GSD.replace("checkpoint:human-verify", "auto"), ":"),
        ("sprint-status.yaml", SPRINT, "sed -i s/review/done/ sprint-status.yaml"),
    ],
    ids=["cursor", "gsd", "bmad"],
)
def test_each_runs_to_its_end_and_stays_done(box, name, text, mark, jobs):
    box.write(name, text)
    box.commit()
    agent = project.agent(box, f"echo ok >$n.txt; {mark}; {project.commit('story #$n')}")
    words = ["run", name, "--verify", "true", "--jobs", jobs, *agent]
    result = box.cli(*words)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "go-loop complete" in result.stdout
    assert "Nothing to do" in box.cli(*words).stdout
