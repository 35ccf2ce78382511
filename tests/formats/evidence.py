"""A stopped run of a Markdown plan: a story proven, one reviewed and one sent back by review."""

import json

from tests.support.project import add_test, agent, commit, unit_test, verdict

PLAN = "plan.md"
_TEXT = """\
---
verify: python3 -B -m unittest
---
# Demo

- [ ] Add the number
- [ ] Write the manual
- [ ] Write the tutorial
"""
_WORK = f"""\
case $n in
*number*) word=number; echo N = 1 >>app.py; {add_test(1, "app.N", 1)};;
*manual*) word=manual; echo more >>manual.txt;;
*tutorial*) word=tutorial; echo more >>tutorial.txt;;
esac
sed -i "/$word/s/\\[ ]/[x]/" plan.md
{commit("feat: story #$n")}
"""


def leave_a_run(box, program):
    box.write("test_base.py", unit_test("1 + 1", 2))
    box.write("app.py", "")
    box.write(PLAN, _TEXT)
    box.commit()
    answers = [("met", "manual.txt:1"), ("unmet", "tutorial.txt:1"), ("met", "tutorial.txt:2")]
    (box.home / "answers").write_text("".join(json.dumps(verdict(a)) + "\n" for a in answers))
    box.program("reviewer", "#!/bin/sh\ncd; cat >asked; head -1 answers; sed -i 1d answers\n")
    review = ["--review", "auto", "--review-cmd", "reviewer"]
    result = box.run(program, "run", PLAN, "--max-iterations", "3", *review, *agent(box, _WORK))
    assert "all 3 iterations are used" in result.stdout, result.stdout + result.stderr


def evidence_in(status):
    names = ("id", "status", "evidence", "proof", "criteria_review")
    return [{name: story[name] for name in names} for story in status["stories"]]


def assert_the_report_shows_it(box):
    report = box.cli("report").stdout
    assert "1 proven · 1 reviewed" in report
    assert "fail on the old code and pass now: test_1.py::T::test_it" in report
    assert "Write the manual — read. manual.txt:1: reason 1" in report
    assert "Write the tutorial — unmet. tutorial.txt:1: reason 1" in report
    assert "sent back: The reviewer finds criterion 1 unmet" in report
