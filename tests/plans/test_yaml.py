import pytest

from go_loop.engine.errors import Refusal
from go_loop.plans.registry import source_for, source_of


@pytest.fixture
def read(box):
    return lambda text: source_for("prd", str(box.write("tasks.yaml", text))).read()


def test_the_fields_are_those_of_json(read):
    reading = read("""\
verify: make test
tasks:
  - {id: 1.10, title: One, completed: yes}
  - id: 1.1
    title: Two
    description: |
      completed: true
    depends_on: [One]
    acceptance: [It works]
    verify:
      - make two
      - {command: grep x f, expect: no match}
""")
    two = reading.plan.steps[1]
    assert reading.done == {"1.10"}
    assert reading.plan.verify == ["make test"]
    assert two.id == "1.1"
    assert two.needs == ["1.10"]
    assert two.criteria == ["It works"]
    assert two.verify == ["make two"]
    assert two.not_run == ["command: grep x f, expect: no match"]


def test_parallel_groups_are_dependencies(read):
    groups = {"c": 2, "a": 1, "b": 1, "d": "", "e": 10}
    text = "".join(f"- {{id: {id}, title: t, parallel_group: {n}}}\n" for id, n in groups.items())
    needs = [(step.id, "".join(step.needs)) for step in read(text).plan.steps]
    assert needs == [("a", ""), ("b", ""), ("c", "ab"), ("d", "c"), ("e", "d")]
    assert read(text.replace("id: c", "done: true, id: c")).plan.steps[3].needs == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- title: é😀\r\n  completed: False # c\r\n", "- title: é😀\r\n  completed: true # c\r\n"),
        ("- title: a\n  status: 'pending'\n", "- title: a\n  status: done\n"),
        (
            "- title: a\n  done:\n- {title: b, done: no}",
            "- title: a\n  done: yes\n- {title: b, done: no}",
        ),
        ("- title: a # c\r\n  x: 1", "- title: a # c\r\n  completed: true\r\n  x: 1"),
        ("- title: |\n    a\n", "- completed: true\n  title: |\n    a\n"),
        ("```yaml\n- title:\xa0a\n```", "```yaml\n- title:\xa0a\n  completed: true\n```"),
        ("- {title: a}", "- {completed: true, title: a}"),
        (
            "base: &b {done: false}\ntasks:\n- <<: *b\n  title: a\n",
            "base: &b {done: false}\ntasks:\n- <<: *b\n  title: a\n  done: true\n",
        ),
    ],
)
def test_marking_changes_only_the_flag_and_can_be_undone(read, box, before, after):
    plan = read(before).plan
    for done, expected in ((True, after), (False, before)):
        source_of(plan).mark(plan.steps[:1], done)
        with open(plan.path, "rb") as file:
            assert file.read() == expected.encode()


def test_a_flag_that_other_stories_share_is_not_set(read):
    plan = read("- {title: a, done: &no false}\n- {title: b, done: *no}\n").plan
    with pytest.raises(Refusal, match="share a flag"):
        source_of(plan).mark(plan.steps[:1], True)


BOMB = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no stories.*- title:"),
        ("tasks:\n  - title: Fix: it\n", "broken YAML at line 2"),
        ("tasks:\n  - title: a\n    title: b\n", '"title" is given twice, again on line 3'),
        ("- title: a\n---\n- title: b\n", "several YAML documents"),
        ("- title: *a\n", "names no anchor"),
        ("- title: a\x01\n", "broken YAML"),
        ("- {title: a, parallel_group: first}", "Make it a number"),
        ("- {id: a, title: a, parallel_group: 1, deps: b}\n- {id: b, title: b}", "cycle"),
        (BOMB, "aliases"),
        ("a: " + "[" * 100_000, "nested too deeply|broken YAML"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_file_and_the_cause(read, text, message):
    with pytest.raises(Refusal, match=rf"tasks\.yaml: .*({message})"):
        read(text)
