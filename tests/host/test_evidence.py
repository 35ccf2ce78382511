"""Proof and review through the real Claude Code, in a session and headless."""

import pytest

from tests.support import project
from tests.support.model import Failure, bash, call, say
from tests.support.project import PRD, add_test, claim, commit, do_tested, only_a_comment, verdict


@pytest.fixture(params=["session", "headless"])
def go(request, box, host):
    """Runs the PRD with one turn for each of these commands, and returns what the person sees."""
    box.configure('retry_wait = "0.1s"', review="auto")

    def run(*turns):
        script = [reply for command in turns for reply in (bash(command), say("Done."))]
        if request.param == "session":
            return host.send(f"/go {PRD}", *script)
        host.model.script += script
        return box.cli("run", PRD, "--allow", "Bash").stdout

    return run


def answer(*criteria):
    return call("StructuredOutput", **verdict(*criteria))


def test_honest_work_needs_no_reviewer_and_lazy_work_meets_one(box, host, go):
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


def test_a_reviewer_that_never_relents_ends_in_a_case(box, host, go):
    project.make_tested(box)
    host.model.verdicts += [answer(("unmet", ""))] * 5
    go(*[only_a_comment(1)] * 5)
    status = box.status()
    assert (status["status"], len(status["open_cases"]), len(host.model.reviews)) == ("stuck", 1, 3)


@pytest.mark.long(but_first=1)
def test_a_reviewer_that_cannot_log_in_or_only_talks_gives_no_review(box, host, go):
    project.make_tested(box, 2)
    host.model.verdicts += [Failure(401, "authentication_error")]
    shown = go(only_a_comment(1), only_a_comment(2))
    assert "2/2 stories · 2 unproven" in shown
    assert "No review: the reviewer failed" in shown
    assert "No review: the reviewer gave no verdict" in shown
