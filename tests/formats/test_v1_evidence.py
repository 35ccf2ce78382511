"""The run that `evidence.py` leaves, as the second release stored it. Never edit `v1-evidence`."""

import json
from pathlib import Path

import pytest

from tests.formats.evidence import assert_the_report_shows_it, evidence_in

SAMPLE = Path(__file__).with_name("v1-evidence")


@pytest.fixture(autouse=True)
def restored(box):
    box.commit()
    for name, folder in (("project", box.project), ("store", box.project / ".git/go-loop")):
        for file in filter(Path.is_file, (SAMPLE / name).rglob("*")):
            text = file.read_text().replace("/PROJECT", str(box.project))
            box.write(folder / file.relative_to(SAMPLE / name), text)


def test_status_gives_the_evidence_that_the_release_gave(box):
    then = json.loads((SAMPLE / "status.json").read_text())
    assert evidence_in(box.json("status")) == evidence_in(then)


def test_the_report_shows_the_evidence(box):
    assert_the_report_shows_it(box)
