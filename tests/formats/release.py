"""What a release began, today's code finishes. Only scripts/check-release runs these."""

import json
import os

import pytest

from tests.formats.evidence import PLAN, assert_the_report_shows_it, evidence_in, leave_a_run
from tests.support import project
from tests.support.project import PRD, agent, do, flags, independent, say_blocked, turns, when_told

RELEASE = os.environ["GO_LOOP_RELEASE"]


@pytest.fixture(autouse=True)
def no_new_settings(box):
    (box.home / ".config/go-loop/config.toml").unlink()


def test_a_paused_run(box):
    project.make(box, 3)
    assert box.run(RELEASE, "run", PRD, "--once", *agent(box)).returncode == 2
    assert box.cli("resume").returncode == 0
    assert turns(box) == list("123")
    assert box.cli("verify", PRD).returncode == 0


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_an_open_case(box, jobs):
    project.make(box, independent(2))
    blocked = f"[ $n = 2 ] || {{ {say_blocked('no key')}; exit; }}"
    work = agent(box, when_told("test key", ":", otherwise=blocked) + do("$n"))
    assert box.run(RELEASE, "run", PRD, "--jobs", jobs, *work).returncode == 2
    [case] = box.json("snag", "list")
    box.cli("snag", "advise", case["id"], stdin="Use the test key")
    assert box.cli("resume").returncode == 0
    assert flags(box) == [True, True]


def test_an_agent_and_its_timer(box):
    project.make(box, 3)
    box.run(RELEASE, "agent", "start", "night", PRD, "--every", "0.01s", *agent(box))
    timer = box.home / ".local/share/go-loop/timer/tick"
    box.run(timer)
    box.cli("agent", "resume", "night")
    box.run(timer)
    box.cli("agent", "tick")
    assert box.json("agent", "show", "night")["status"] == "complete"
    assert turns(box) == list("123")


def test_since_the_second_a_markdown_plan_with_proofs_and_reviews(box):
    leave_a_run(box, RELEASE)
    then = evidence_in(json.loads(box.run(RELEASE, "status", "--json").stdout))
    assert [story["evidence"] for story in then] == [["proven"], ["reviewed"], []]
    assert evidence_in(box.json("status")) == then
    assert_the_report_shows_it(box)

    result = box.cli("resume", "--max-iterations", "5")
    assert result.returncode == 0, result.stdout + result.stderr
    *earlier, last = evidence_in(box.json("status"))
    assert earlier == then[:2]
    assert last["evidence"] == ["reviewed"]
    assert box.read(PLAN).count("[x]") == 3
