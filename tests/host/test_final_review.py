"""The final review through the real Claude Code, in a session and headless."""

import pytest

from tests.support import project
from tests.support.model import bash, call, say
from tests.support.project import PRD, commit, do_tested, verdict


@pytest.fixture(params=["session", "headless"])
def go(request, box, host):
    box.configure("", review="unproven")
    project.make_tested(box, 2)

    def run(*turns):
        script = [reply for command in turns for reply in (bash(command), say("Done."))]
        if request.param == "session":
            return host.send(f"/go {PRD}", *script)
        host.model.script += script
        return box.cli("run", PRD, "--allow", "Bash").stdout

    return run


def gaps(**lines_by_title):
    found = [
        {"title": title, "criteria": ["It is used"], "asked_at": line, "reason": "It is not."}
        for title, line in lines_by_title.items()
    ]
    return call("StructuredOutput", gaps=found)


def met(place):
    return call("StructuredOutput", **verdict(("met", place)))


def follow_up(number):
    return f"echo 'TOTAL{number} = N1 + N2' >>app.py && {commit(f'story #added-{number}')}"


@pytest.mark.long(but_first=1)
def test_proven_stories_get_connected_and_an_invented_gap_is_only_listed(box, host, go):
    first_reading = gaps(Connect=f"{PRD}:2", Invented=f"{PRD}:999")
    host.model.verdicts += [first_reading, met("app.py:3"), gaps()]
    shown = go(do_tested(1), do_tested(2), follow_up(1))
    assert "go-loop complete · 3/3 stories · 2 proven · 1 reviewed" in shown
    assert "finds a gap: Invented" in shown
    assert [story["title"] for story in box.status()["stories"] if story["added"]] == ["Connect"]


@pytest.mark.long
def test_a_reviewer_that_never_relents_leaves_a_short_list(box, host, go):
    again = gaps(Connect=f"{PRD}:2")
    host.model.verdicts += [again, met("app.py:3"), again, met("app.py:4"), again]
    shown = go(do_tested(1), do_tested(2), follow_up(1), follow_up(2))
    assert "go-loop complete · 4/4 stories" in shown
    assert [gap["title"] for gap in box.status()["gaps"]] == ["Connect"]
