"""What version 1 stored must open in every later version. Never edit the samples in `v1`."""

import json
from importlib import import_module
from pathlib import Path

import pytest

from go_loop.store import progress_log
from go_loop.store.codec import stored_fields
from go_loop.testing.baseline import load_baseline
from go_loop.workspaces.notes import briefing
from tests.support.project import LOG

SAMPLES = Path(__file__).with_name("v1")


@pytest.fixture(autouse=True)
def restored(box):
    box.commit()
    home = box.home / ".local/share/go-loop"
    places = {"store": box.project / ".git/go-loop", "home": home, "plans": box.project / "plans"}
    for sample in (path for path in SAMPLES.rglob("*") if path.is_file()):
        first, *rest = sample.relative_to(SAMPLES).parts
        text = sample.read_text().replace("/PROJECT", str(box.project)).replace("/HOME", str(home))
        box.write(places.get(first, box.project / ".claude" / first).joinpath(*rest), text)


def test_a_live_run_opens_whole_and_its_hooks_go_on(box, session):
    status = box.json("status")
    assert status["status"] == "running"
    assert status["iteration"] == 4
    statuses = [story["status"] for story in status["stories"]]
    assert statuses == ["inherited", "passed", "pending", "active", "pending"]
    assert "noted" not in session.fire("PostToolUse").fed
    assert "Do story #4" in session.fire("SessionStart", source="compact").fed
    assert "- Attempt 1 (1s), sent back: story" in box.cli("report", "demo").stdout
    assert "cancelled" in box.cli("cancel").stdout
    assert "story #2 passed" in box.cli("tail").stdout


def test_a_case_and_its_advice(box):
    [case] = box.json("snag", "list")
    shown = box.json("snag", "show", case["id"])
    assert shown["status"] == "advised"
    assert shown["advice"] == "Use the test key"
    assert "no key" in shown["confidential"]


def test_the_baseline_and_the_log(box):
    [path] = box.project.glob(".git/go-loop/runs/*/baseline.json")
    assert [outcome.name for outcome in load_baseline(path).runs[0].outcomes] == ["test_a"]
    assert progress_log.inherited(box.project / LOG) == {"1"}
    statuses = [row["status"] for row in progress_log.rows(box.project / LOG)]
    assert statuses == ["STARTED", "PASSED", "STARTED", "BLOCKED", "STARTED", "FAILED"]


def test_an_agent_its_history_and_its_workspace(box):
    [agent] = box.json("agent", "list")
    assert agent["name"] == "night"
    assert agent["ticks"] == 1
    assert agent["max_ticks"] == 20
    assert [row["event"] for row in box.json("agent", "logs", "night")] == ["start", "tick"]
    assert "Uses port 80" in briefing("night", box.project)


def test_no_stored_field_is_dropped():
    """Empty fields are not written, so the samples cannot show them all."""
    for record, names in json.loads((Path(__file__).parent / "v1/fields.json").read_text()).items():
        module, _, name = record.rpartition(".")
        kind = getattr(import_module(f"go_loop.{module}"), name)
        assert set(names.split()) <= set(stored_fields(kind)), record
