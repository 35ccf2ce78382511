"""Proof and review through the real Claude Code, in a session and headless."""

import re

import pytest

from tests.support import project
from tests.support.model import Failure, bash, call, say
from tests.support.project import PRD, add_test, claim, commit, do_tested, only_a_comment, verdict

SETTINGS = 'retry_wait = "0.1s"\nfinal_review = "never"'


@pytest.fixture(params=["session", "headless"])
def driver(request):
    return request.param


@pytest.fixture
def go(driver, box, host):
    """Runs the PRD with one turn for each of these commands, and returns what the person sees."""
    box.configure(SETTINGS, review="auto")

    def run(*turns):
        script = [reply for command in turns for reply in (bash(command), say("Done."))]
        if driver == "session":
            return host.send(f"/go {PRD}", *script)
        host.model.script += script
        jobs = ["--jobs", "2"] if driver == "jobs" else []
        return box.cli("run", PRD, "--allow", "Bash", *jobs).stdout

    return run


def answer(*criteria):
    return call("StructuredOutput", **verdict(*criteria))


@pytest.mark.long
def test_review_unproven_reviews_only_lazy_work(box, host, go):
    box.configure(SETTINGS, review="unproven")
    project.make_tested(box, 3)
    host.model.verdicts += [
        Failure(529, "overloaded_error"),
        answer(("unmet", "app.py:2")),
        answer(("met", "app.py:3")),
        answer(("met", "invented.py:7")),
    ]
    mended = f"echo N2 = 2 >>app.py && {commit('story #2')}"
    passed_before = f"echo X = 1 >>app.py && {add_test(3, '2 * 2', 4)} && {claim(3)}"
    shown = go(do_tested(1), only_a_comment(2), mended, passed_before)
    status = box.status()
    assert [story["evidence"] for story in status["stories"]] == [["proven"], ["reviewed"], []]
    assert "3/3 stories · 1 proven · 1 reviewed · 1 unproven" in shown
    assert any("criterion 1 unmet" in request.news for request in host.model.requests)
    assert not any("Feature 1" in request.whole for request in host.model.reviews)
    tools = {tool["name"] for tool in host.model.reviews[0].body["tools"]}
    assert tools - {"DeferredToolPlaceholder"} == {"Read", "Grep", "Glob", "StructuredOutput"}
    assert 0 < status["review_usd"] <= status["usd"]


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("driver", ["session", "headless", "jobs"])
def test_each_criterion_gets_its_standing(box, host, go):
    plan = project.stories(3, s1={"steps": ["A", "B", "C"]}, s3={"steps": ["D", "E"]})
    project.make_tested(box, plan)
    first = verdict(("met", "app.py:1"), ("met", "app.py:1"), ("unclear", ""))
    first["criteria"][0]["test"] = "test_1.py::test_it"
    first["criteria"][1]["test"] = "test_base.py::test_it"  # It passed on the old code too.
    host.model.verdicts += [
        call("StructuredOutput", **first),
        call("StructuredOutput", criteria=[]),
        answer(("met", "app.py:3"), ("unmet", "app.py:3")),
    ]
    host.model.otherwise = say("<blocked>I cannot do E.</blocked>")
    shown = go(do_tested(1), do_tested(2), do_tested(3))

    stories = box.json("status")["stories"]
    standings = [[each["standing"] for each in story["criteria"]] for story in stories]
    assert standings == [["tested", "read", "unclear"], ["unchecked"], ["read", "unmet"]], shown
    test = stories[0]["criteria"][0]["test"]
    assert test.startswith("test_1.py::")

    report = box.cli("report").stdout.replace("\\", "")
    assert f"A — tested. {test} failed before, and passes now." in report
    assert "B — read. app.py:1" in report
    assert "C — unclear." in report
    assert "E — unmet. app.py:3" in report
    assert "Criteria: f2.txt exists — unchecked." in report

    box.cli("report", "--html", box.root / "page.html")
    page = re.sub("<[^>]+>", " ", (box.root / "page.html").read_text())
    words = " ".join(page.split())
    assert f"tested A {test} failed before" in words
    assert "read B app.py:1" in words
    assert "unclear C" in words
    assert "unchecked f2.txt exists" in words
    assert "unmet E app.py:3" in words


@pytest.mark.long
def test_a_reviewer_that_never_relents_ends_in_a_case(box, host, go):
    project.make_tested(box)
    host.model.verdicts += [answer(("unmet", ""))] * 5
    go(*[only_a_comment(1)] * 5)
    status = box.status()
    assert (status["status"], len(status["open_cases"]), len(host.model.reviews)) == ("stuck", 1, 3)


@pytest.mark.long
def test_a_reviewer_that_cannot_log_in_or_only_talks_gives_no_review(box, host, go):
    project.make_tested(box, 2)
    host.model.verdicts += [Failure(401, "authentication_error")]
    shown = go(only_a_comment(1), only_a_comment(2))
    assert "2/2 stories · 2 unproven" in shown
    assert "No review: the reviewer failed" in shown
    assert "No review: the reviewer gave no verdict" in shown
