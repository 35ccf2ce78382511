"""The examples of docs/architecture.md work, each as one file and one entry in its registry."""

import re
import shutil
import sys

import pytest

from tests.support import project
from tests.support.examples import TOYTEST, example
from tests.support.sandbox import REPO

# Each example's file, and the list beside it in which it is entered.
EXAMPLES = {
    "go_loop/gates/change_note.py": "LAST_FOR_A_STORY",
    "go_loop/evidence/manual.py": "SOURCES",
    "go_loop/testing/runners/toy.py": "RUNNERS",
}


def add_example(root, path, list_name):
    code = example(path)
    (root / path).write_text(code)
    name = re.search(r"^class (\w+)", code, re.MULTILINE)[1]
    module = path.removesuffix(".py").replace("/", ".")
    registry = (root / path).with_name("registry.py")
    entry = rf"from {module} import {name}\n\g<0>    {name}(),\n"
    registry.write_text(re.sub(rf"(?m)^{list_name}: .*\[\n", entry, registry.read_text()))


@pytest.fixture
def go_loop(box):
    """Runs a copy of the package that has all the examples."""
    root = box.root / "copy"
    shutil.copytree(REPO / "go_loop", root / "go_loop")
    for path, list_name in EXAMPLES.items():
        add_example(root, path, list_name)
    command = ("env", f"PYTHONPATH={root}", sys.executable, "-m", "go_loop")
    return lambda *words: box.run(*command, *words)


def test_a_plan_under_jobs_meets_the_gate_the_source_and_the_runner(box, go_loop):
    box.program("toytest", TOYTEST)
    box.write("toy.cfg", "")
    box.write("base.toy", "true\n")
    project.make(box, project.independent(1), verify=[])
    work = "echo 'exit 0' >one.sh; echo 'sh one.sh' >one.toy; mkdir docs; echo One >docs/one.md"
    note = "mkdir changes; echo One >changes/one.txt"
    moves = project.when_told("has no note", note, work) + project.claim(1)
    result = go_loop("run", project.PRD, "--jobs", "2", *project.agent(box, moves))
    assert result.returncode == 0, result.stdout + result.stderr
    assert project.turns(box) == ["1", "1"]
    story = box.status()["stories"][0]
    assert story["evidence"] == ["documented", "proven"]
    assert story["manual"] == {"pages": ["docs/one.md"]}
    assert "documented" in go_loop("status").stdout
    assert "The manual tells of it" in go_loop("report").stdout


def test_a_task_still_finishes(box, go_loop):
    project.make(box)
    agent = project.agent(box, "echo ok >done.txt; echo '<promise>DONE</promise>'")
    result = go_loop("run", "polish", "--completion-promise", "DONE", "--once", *agent)
    assert box.status()["status"] == "complete", result.stdout + result.stderr
