"""Which sources are asked, and when."""

import threading

import pytest

from go_loop.engine.evidence import Evidence
from go_loop.evidence import registry
from go_loop.evidence.gathering import Gathering
from go_loop.evidence.source import EvidenceSource, Inquiry
from tests.support.runs import run_of


class Source(EvidenceSource):
    def __init__(self, name, label="", when="always", costs_money=False, meeting=None):
        self.name = name
        self.label = label
        self.when = lambda run: when
        self.costs_money = costs_money
        self.meeting = meeting
        self.times_asked = 0

    def gather(self, change, inquiry):
        self.times_asked += 1
        if self.meeting:
            self.meeting.wait(30)
        return Evidence(self.name, self.label)


@pytest.fixture
def gathering_of(monkeypatch):
    def make(*sources):
        monkeypatch.setattr(registry, "SOURCES", sources)
        run = run_of()
        inquiry = Inquiry(run, run.plan.steps[0], *[None] * 6, lambda event: None, [])
        return Gathering(None, inquiry, {})

    return make


def test_sources_work_side_by_side(gathering_of):
    meeting = threading.Barrier(2)
    gathering = gathering_of(Source("a", meeting=meeting), Source("b", meeting=meeting))
    assert [each.source for each in gathering.gather_all()] == ["a", "b"]


@pytest.mark.parametrize(("label", "asked"), [("proven", ["a"]), ("", ["a", "b"])])
def test_a_fallback_is_asked_only_if_nothing_else_shows_it(gathering_of, label, asked):
    gathering = gathering_of(Source("a", label), Source("b", when="if nothing else shows it"))
    assert [each.source for each in gathering.gather_all()] == asked


def test_nothing_is_paid_for_early_and_nothing_is_asked_twice(gathering_of):
    free = Source("a")
    paid = Source("b", when="if nothing else shows it", costs_money=True)
    gathering = gathering_of(free, paid)
    assert gathering.gather_while_free()
    assert paid.times_asked == 0
    gathering.gather_all()
    gathering.gather_all()
    assert [free.times_asked, paid.times_asked] == [1, 1]


@pytest.mark.parametrize(
    ("mode", "settings", "expected"),
    [
        ("prd", {"review": "auto"}, ["always", "always"]),
        ("prd", {"review": "unproven"}, ["always", "if nothing else shows it"]),
        ("prd", {"review": "unproven", "no_proof": True}, ["never", "always"]),
        ("prd", {"review": "auto", "agent_cmd": "x"}, ["always", "never"]),
        ("prd", {"review": "auto", "agent_cmd": "x", "reviewer": "codex"}, ["always", "always"]),
        ("task", {"review": "auto"}, ["never", "never"]),
        ("goal", {"review": "always"}, ["never", "always"]),
    ],
)
def test_when_the_proof_and_the_review_are_due(mode, settings, expected):
    run = run_of(mode, **settings)
    assert [source.when(run) for source in registry.SOURCES] == expected
