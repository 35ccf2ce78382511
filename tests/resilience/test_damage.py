"""Bad disks and damaged files: a clear message, nothing thrown away, nobody trapped."""

import errno
import io
import json
import os
import sys

import pytest

from go_loop.session import hook
from tests.support import project
from tests.support.hooks import STATE
from tests.support.project import PRD, do, logged

GO = "polish --completion-promise DONE"


def stop_on_a_disk_that_fails(box, session, monkeypatch, capsys, code, after):
    """Every write from the given one on fails, as permissions cannot be made to for root."""
    replace, allowed = os.replace, iter(range(after))

    def failing(source, target):
        if next(allowed, None) is None:
            raise OSError(code, os.strerror(code))
        replace(source, target)

    payload = {"session_id": session.name, "cwd": str(box.project), "last_assistant_message": ""}
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", failing)
        patch.setattr("signal.signal", lambda *_: None)
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode())))
        hook.main("stop")
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("after", range(6))
@pytest.mark.long(but_first=1)
def test_a_disk_that_fails_at_any_write(box, session, monkeypatch, capsys, after):
    project.make(box)
    session.go(PRD)
    box.sh(do(1))
    code = (errno.ENOSPC, errno.EROFS)[after % 2]
    answer = stop_on_a_disk_that_fails(box, session, monkeypatch, capsys, code, after)
    assert list(answer) == ["systemMessage"]
    assert os.strerror(code) in answer["systemMessage"]
    assert list(box.project.rglob("*.go-loop-draft")) == []
    session.go("--resume")
    assert "go-loop complete" in session.work(do(2)).shown
    assert [row for row in logged(box) if "PASSED" in row] == ["1 PASSED", "2 PASSED"]


def test_cancel_works_when_nothing_can_be_written(box, session):
    session.go(GO)
    result = box.run("sh", "-c", f"ulimit -f 0; exec sh {project.CLI} cancel")
    assert "File too large" in result.stderr
    assert session.stop().raw == {}
    assert box.status()["status"] == "interrupted"


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("damage", [b"", b"\xff\xfe\x00", b"---\nactive: [\n---\nmy edit\n"])
def test_a_damaged_state_file_is_kept(box, session, damage):
    session.go(GO)
    (box.project / STATE).write_bytes(damage)
    answer = session.stop()
    [kept] = box.project.glob(".claude/go-loop/kept/*")
    assert (answer.fed, str(kept) in answer.shown, kept.read_bytes()) == ("", True, damage)
    assert "polish" in session.go("--resume").fed


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("damage", ["{", "[]", '{"version": 1}', '{"version": 99}'])
def test_a_damaged_record_is_kept_and_the_loop_can_be_cancelled(box, session, damage):
    session.go(GO)
    [record] = box.project.glob(".claude/go-loop/runs/*/run.json")
    record.write_text(damage)
    answer = session.stop()
    assert (answer.fed, str(record) in answer.shown) == ("", True)
    assert "It is kept" in session.command("cancel-go").shown
    assert session.go(GO).fed
    assert record.read_text() == damage


@pytest.mark.long
def test_a_half_written_last_event_and_log_row(box, session):
    project.make(box, 1)
    session.go(PRD)
    box.sh(
        f'printf \'{{"ts": "20\' | tee -a {project.LOG} >>$(ls .git/go-loop/runs/*/events.jsonl)'
    )
    session.work(do(1))
    assert "story #1 passed" in box.cli("tail").stdout
    assert box.json("verify", PRD)["stories"][0]["verdict"] == "verified"
    assert '{"ts": "20\n' in box.read(project.LOG)


def test_a_bug_of_ours_lets_the_turn_end_with_one_line_and_a_log(box, session):
    session.go(GO)
    answer = session.stop(background_tasks=7)
    log = box.home / ".local/share/go-loop/errors.log"
    assert (answer.fed, "\n" in answer.shown, str(log) in answer.shown) == ("", False, True)
    assert "Traceback" in log.read_text()
    assert box.status()["status"] == "running"
