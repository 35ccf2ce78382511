import re

import pytest

from tests.support import project
from tests.support.project import PRD, claim

NOISY = "".join(f"def test_{n}():\n    pass\n" for n in range(100))
FAILS = "def test_new():\n    print('noise\\n' * 999)\n    assert 1 + 1 == 3\n"


@pytest.mark.long
def test_a_send_back_leads_with_the_verdict_and_does_not_repeat_the_story(box, session):
    box.write("test_a.py", NOISY)
    project.make(box, 1, verify="pytest")
    assert "Steps:" in session.go(PRD).fed
    box.write("test_b.py", FAILS)
    lines = session.work(claim(1)).fed.splitlines()
    assert lines[2:4] == [
        "Not done yet:",
        "- `pytest` failed with exit status 1. Newly failing: test_b.py::test_new",
    ]
    assert "  E       assert (1 + 1) == 3" in lines
    assert "Go on with story #1, and no other: Feature 1" in lines
    assert len(lines) <= 26
    assert not re.search(r"====|\.\.\.\.|rootdir|Steps:", "\n".join(lines))
    assert "Steps:" in session.fire("SessionStart", source="compact").fed


@pytest.mark.long
def test_the_ending_says_how_to_merge_and_the_interview_knows_of_it(box, session):
    project.make(box, 1, branchName="feature")
    assert "Commits go to branch feature." in session.go(PRD).shown
    shown = session.work(project.do(1)).shown
    assert shown.count("story #1 passed") == 1
    box.sh(shown.rpartition("To merge: ")[2])
    assert box.sh("git branch --show-current; ls f1.txt") == "main\nf1.txt"
    facts = session.go().fed
    assert ("Demo: complete" in facts, "demo: no story is left" in facts) == (True, True)
