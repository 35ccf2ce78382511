"""What a pass says about the story, and what the person can do about it."""

import pytest

from tests.support import project
from tests.support.project import (
    PRD,
    add_test,
    agent,
    claim,
    do,
    do_tested,
    flags,
    independent,
    only_a_comment,
    prompts,
    turns,
    when_told,
)


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_only_honest_work_is_proven(box, jobs):
    project.make_tested(box, 3)
    passed_before = f"echo X = 1 >>app.py && {add_test(3, '2 * 2', 4)} && {claim(3)}"
    work = f"case $n in 1) {do_tested(1)};; 2) {only_a_comment(2)};; 3) {passed_before};; esac"
    result = box.cli("run", PRD, "--jobs", jobs, *agent(box, work))
    assert (result.returncode, "3/3 stories · 1 proven · 2 unproven" in result.stdout) == (0, True)
    expected = [["proven"], [], []]
    for stories in (box.status()["stories"], box.json("verify", PRD)["stories"]):
        assert [story["evidence"] for story in stories] == expected
    assert "story 3: Feature 3. The story's tests pass on the old" in box.cli("report").stdout
    strict = box.cli("verify", PRD, "--require-evidence")
    assert (strict.returncode, "2: unproven" in strict.stdout) == (1, True)


@pytest.mark.long
def test_a_story_done_in_the_same_turn_is_not_proven_by_the_others_test(box):
    project.make_tested(box, 2)
    first = "echo Y = 1 >other.py; git add other.py; git commit -qm 'story #1'"
    last = "echo Y = 2 >other.py; flag 1; git commit -qam 'story #1'"
    box.cli("run", PRD, *agent(box, f"{first}; {do_tested(2)}; {last}"))
    assert [story["evidence"] for story in box.status()["stories"]] == [[], ["proven"]]


def test_require_evidence_sends_back_whatever_the_waiver(box):
    project.make_tested(box)
    lazy = f"{only_a_comment(1)}; echo '<waiver>trivial</waiver>'"
    work = when_told("requires evidence", do_tested(1), otherwise=lazy)
    box.cli("run", PRD, "--require-evidence", *agent(box, work))
    assert (turns(box), box.status()["stories"][0]["evidence"]) == (["1", "1"], ["proven"])


@pytest.mark.long
@pytest.mark.parametrize("way_on", [["resume"], ["run", PRD]], ids=["this run", "a new run"])
def test_a_reopened_story_carries_the_reason_and_needs_new_work(box, way_on):
    project.make(box)
    box.cli("run", PRD, *agent(box))
    assert "go-loop resume" in box.cli("reopen", "1", "It never expires").stdout
    assert (flags(box), project.logged(box)[-1]) == ([False, True], "1 REOPENED")
    assert "nothing to reopen" in box.cli("reopen", "1", "Again").stderr
    if way_on != ["resume"]:
        box.cli("cancel")
    work = when_told("no commit for", f"echo more >more.txt; {do(1)}", otherwise="flag 1")
    assert box.cli(*way_on, *agent(box, work)).returncode == 0
    assert turns(box) == list("1211")
    assert "says: It never expires" in prompts(box)[2]


@pytest.mark.long
@pytest.mark.parametrize(("plan", "expected"), [(independent(2), "112"), (2, "1111")])
def test_max_attempts_parks_a_story_only_if_another_is_ready(box, plan, expected):
    project.make(box, plan)
    work = f"echo more >>f$n.txt; [ $n = 1 ] || flag 2; {project.commit('story #$n')}"
    box.cli("run", PRD, "--max-attempts", "2", "--max-iterations", "4", *agent(box, work))
    assert "".join(turns(box)) == expected


@pytest.mark.long
def test_a_task_uses_the_suite_only_with_tests(box):
    box.write("test_a.py", "def test_a():\n    assert 0\n")
    task = ["run", "Mend it", "--completion-promise", "DONE", "--max-iterations", "1"]
    task += agent(box, "echo '<promise>DONE</promise>'")
    result = box.cli(*task)
    assert (result.returncode, "Add --tests to run `" in result.stdout) == (0, True)
    assert box.cli(*task, "--tests").returncode == 3


@pytest.mark.long
def test_the_prompt_names_the_tolerated_failures(box):
    box.write("test_a.py", "def test_old():\n    assert 0\n")
    project.make(box, 1, verify="pytest -q")
    box.cli("run", PRD, "--allow-known-failures", "--once", *agent(box, ":"))
    assert "may go on failing: test_a.py::test_old." in prompts(box)[0]
