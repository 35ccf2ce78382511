from pathlib import Path

import pytest

from go_loop.engine.errors import Refusal
from go_loop.options.request import from_text


def parse(text):
    return from_text(text, Path.cwd())


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("TODO.MD", "- [ ] A", "markdown"),
        ("TODO", "- [ ] A", "markdown"),
        ("tasks.yml", "- title: A", "yaml"),
        ("prd.md", '# A PRD\n```json\n[{"title": "A"}]\n```\n', ""),
        ("prd.txt", '[{"title": "A"}]', ""),
    ],
)
def test_the_file_decides_the_format(box, name, text, format):
    plan = parse(f'--prd "{box.write(name, text)}"').read().plan
    assert plan.mode == "prd"
    assert plan.format == format
    assert plan.steps[0].title == "A"


def test_a_missing_plan_is_a_missing_file(box):
    with pytest.raises(Refusal, match=r"Cannot read .*plan\.md"):
        parse("plan.md").read()


def test_a_name_with_a_promise_is_a_task_and_says_so(box):
    request = parse("TODO.md --completion-promise DONE")
    assert request.kind == "generic"
    assert request.target == "TODO.md"
    assert "leave that option out" in request.remarks[0]
    assert parse("tidy up README.md").kind == "generic"


def test_a_beads_export_is_named(box):
    path = box.write("issues.jsonl", '{"id":"a-1","title":"A","issue_type":"task"}\n' * 2)
    with pytest.raises(Refusal, match="export of a beads database"):
        parse(str(path)).read()


def test_a_url_that_is_no_issue_is_refused(box):
    with pytest.raises(Refusal, match="Save it as a file"):
        parse("--prd https://example.com/plan.md")
