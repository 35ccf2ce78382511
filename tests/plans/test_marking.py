"""Marking and unmarking, on generated Markdown and YAML in each way that they get saved."""

from contextlib import suppress

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from go_loop.engine.errors import Refusal
from go_loop.plans.outlined.answer import outline_from
from go_loop.plans.outlined.page import read_page
from go_loop.plans.outlined.source import OutlinedPlan
from go_loop.plans.registry import source_for, source_of
from tests.support.outlines import outline, story

in_one_sandbox = settings(max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))


def joined(*parts):
    return st.tuples(*map(st.sampled_from, parts)).map("".join)


boxes = joined(
    ["- ", "* ", "  - ", "1. ", "> - ", "\t- ", "### "],
    ["[ ] ", "[ ] ", "[x] ", "[X] ", "[~] ", "[] ", "[ ]* "],
    ["", "T001 ", "T002 [P] ", "1. ", "1.1 ", "2.1 ", "AB-1: "],
    ["Add it", "Café [ ] open", "Test (optional)", "Wrap\n  around"],
)
others = st.sampled_from(
    ["", "Text", "# Title", "## Phase 1", "## Task 1: A", "### Step 2", "## Later", "```", "---"]
)
markdown = st.lists(boxes | boxes | others, min_size=1, max_size=10).map("\n".join)
yaml_tasks = joined(
    ["- title: Café", "- title: 'a: b' # note", "- title: >\n    folded"],
    ["", "\n  completed: false", "\n  completed:  True", "\n  status: todo", '\n  done: "no"'],
    ["", "\n  notes: |\n    completed: false", "\n  # comment", "\n  parallel_group: 1"],
)
yaml = st.lists(yaml_tasks, min_size=1, max_size=4).map(lambda tasks: "\n".join(["tasks:", *tasks]))
todos = joined(
    ["  - id: N\n    content: Café", "  - content: 'a: b' # note", "  - content: |\n      ---"],
    ["", "\n    status: pending", '\n    status: "in_progress"', "\n    status: completed"],
)
sprint_stories = joined(
    ["  1-N-café", "  '2-N-log-in'", "  fix-N", "  epic-N", "  # note\n  1-1-again-N"],
    [": backlog", ":  'review' # note", ": done", ": ready-for-dev", ": cancelled"],
)


def numbered(items, before, after=""):
    def document(texts):
        lines = [text.replace("N", str(number)) for number, text in enumerate(texts)]
        return "\n".join([before, *lines, after])

    return st.lists(items, min_size=1, max_size=4).map(document)


saved_as = st.tuples(
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)


def terms(reading):
    return [(step.id, step.title, step.boxes, step.description) for step in reading.plan.steps]


def in_two_stories(path, unit):
    """As if a model had cut the file in the middle."""
    page = read_page(path)
    middle = len(page.lines) // 2
    answer = outline(story(1, middle), story(middle + 1, len(page.lines)))
    return OutlinedPlan(str(path), outline_from(answer, page))


def by_the_reader(path, unit):
    return source_for("prd", str(path), unit)


def check_round_trip(path, text, saving, unit="", source_at=by_the_reader):
    before = text.replace("\n", saving[0]).encode(saving[1])
    path.write_bytes(before)
    first = None
    with suppress(Refusal):
        first = source_at(path, unit).read()
    for step in first.plan.steps if first else []:
        if step.id in first.done or step.has_no_mark:
            continue
        source = source_of(first.plan)
        source.mark([step], True)
        marked = source.read()
        assert marked.done == first.done | {step.id}
        assert terms(marked) == terms(first)
        source.mark([step], False)
        assert path.read_bytes() == before
    return first


@seed(13)
@in_one_sandbox
@given(markdown, saved_as, st.sampled_from(["task", "section"]))
def test_markdown_gets_its_bytes_back(tmp_path, text, saving, unit):
    check_round_trip(tmp_path / "plan.md", text, saving, unit)


@seed(13)
@in_one_sandbox
@given(markdown, saved_as)
def test_an_outlined_plan_gets_its_bytes_back(tmp_path, text, saving):
    check_round_trip(tmp_path / "plan.md", text, saving, source_at=in_two_stories)


@seed(13)
@in_one_sandbox
@given(yaml, saved_as)
def test_yaml_gets_its_bytes_back(tmp_path, text, saving):
    check_round_trip(tmp_path / "plan.yaml", text, saving)


@seed(13)
@in_one_sandbox
@given(numbered(todos, "---\ntodos:", "---\nstatus: pending\n- [ ] A box"), saved_as)
def test_a_cursor_plan_gets_its_bytes_back(tmp_path, text, saving):
    assert check_round_trip(tmp_path / "a.plan.md", text, saving).plan.format == "cursor"


@seed(13)
@in_one_sandbox
@given(numbered(sprint_stories, "development_status:\n  9-9-first: backlog"), saved_as)
def test_a_sprint_status_gets_its_bytes_back(tmp_path, text, saving):
    assert check_round_trip(tmp_path / "sprint-status.yaml", text, saving).plan.format == "bmad"


def test_a_section_is_ticked_with_its_parent_but_without_what_is_optional(box):
    path = box.write("tasks.md", "- [-] 1. A\n- [X] 1.1 a\n- [ ] 1.2 b\n- [ ]* 1.3 c\n- [ ] 2. B")
    plan = source_for("prd", str(path)).read().plan
    source_of(plan).mark(plan.steps[:1], True)
    assert path.read_text() == "- [x] 1. A\n- [X] 1.1 a\n- [x] 1.2 b\n- [ ]* 1.3 c\n- [ ] 2. B"


def test_a_story_that_was_read_as_done_is_unmarked_wholly(box):
    path = box.write("plan.md", "## Task 1\n- [x] a\n- [X] b\n")
    plan = source_for("prd", str(path)).read().plan
    source_of(plan).mark(plan.steps, False)
    assert path.read_text() == "## Task 1\n- [ ] a\n- [ ] b\n"
