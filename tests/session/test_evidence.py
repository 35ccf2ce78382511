"""Ways in which a run could end complete with less evidence than it seems to have."""

import pytest

from tests.support import project
from tests.support.project import PRD, commit, do, stories

PROMISE = "<promise>DONE</promise>"
UNITTEST = "python3 -B -m unittest"
TEST = "import unittest\nclass A(unittest.TestCase):\n    def test_it(self):\n        assert %s\n"


def test_a_tasks_check_that_fails_for_want_of_tests_fails(box, session):
    session.go("write tests --completion-promise DONE --verify pytest")
    assert "`pytest` failed with exit status 5" in session.stop(PROMISE).fed


def test_a_tasks_check_that_passes_with_no_tests_is_marked(box, session):
    session.go("write tests --completion-promise DONE --verify 'node --test'")
    assert "the task passed · no tests ran" in session.stop(PROMISE).shown


@pytest.mark.long
def test_a_storys_own_verify_is_no_evidence_of_tests_unless_it_runs_some(box, session):
    project.make(box, stories(2, s1={"verify": "test -e f1.txt"}, s2={"verify": "node --test"}))
    box.sh(f"sed -i '/{project.CHECK}/d' {PRD}; {commit('no suite')}")
    session.go(f"{PRD} --strict")
    assert "no tests were seen to run" in session.work(do(1)).shown
    assert "`node --test` found no tests" in session.work(do(2)).fed


@pytest.mark.long
@pytest.mark.parametrize("quick", ["--verify", "--no-tests --verify-final"])
def test_the_tests_of_a_final_check_are_guarded(box, session, quick):
    box.write("test_quick.py", TEST % "1 + 1 == 2")
    box.write("slow/test_a.py", TEST % "2 + 2 == 4")
    project.make(box, 1)
    session.go(f"{PRD} {quick} '{UNITTEST}' --verify-final '{UNITTEST} discover slow'")
    skip = "sed -i 's/^class/@unittest.skip(0)\\n&/' slow/test_a.py"
    assert "slow/test_a.py::A::test_it is now skipped" in session.work(f"{skip}; {do(1)}").fed


@pytest.mark.long
def test_a_storys_own_tests_get_their_rerun(box, session):
    box.write("test_a.py", TEST % "open('../runs').read() != '\\n'")
    project.make(box, stories(1, s1={"verify": f"echo >>../runs; {UNITTEST}"}))
    session.go(PRD)
    assert "test_a.py::A::test_it is flaky" in session.work(do(1)).shown
    assert box.status()["status"] == "complete"


@pytest.mark.long
def test_a_story_that_was_finished_during_a_pause_is_checked(box, session):
    project.make(box, 1)
    session.go(PRD)
    session.stop("<blocked>Which rounding?</blocked>")
    box.sh(f"touch broken; {do(1)}")
    assert "failed with exit status 1" in session.go("--resume").fed
    session.command("go-pause")
    box.sh(f"rm broken; {do(1)}")
    assert "story #1 passed" in session.go().shown


@pytest.mark.long
def test_flags_that_a_git_restore_brings_back_are_not_inherited(box, session):
    project.make(box)
    session.go(f"{PRD} --once")
    review = session.work(f"touch broken; flag 2; {do(1)}").shown
    assert "feat: story #1" in review
    box.sh("git restore .")
    assert "marked as done, but not checked yet: 1, 2" in session.go().shown
    assert [story["status"] for story in box.status()["stories"]] == ["active", "pending"]


@pytest.mark.long
def test_the_story_after_an_accepted_one_is_held_to_the_tests_that_it_left(box, session):
    for name in "ab":
        box.write(f"test_{name}.py", TEST % f"'{name}'.upper() == '{name.upper()}'")
    box.write("test_c.py", TEST % "1 + 1 == 2")
    project.make(box, verify=UNITTEST)
    session.go(PRD)
    assert "test_a.py::A::test_it is gone" in session.work(f"rm test_a.py; {do(1)}").fed
    box.cli("accept", "1")
    assert "Do story #2" in session.stop().fed
    told = session.work(f"rm test_b.py; {do(2)}").fed
    assert ("test_b.py::A::test_it is gone" in told, "test_a.py" in told) == (True, False)
