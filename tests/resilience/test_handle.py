"""The run's handle: what happens under its lock, and what survives a race or a crash."""

import shutil
import subprocess
import threading
from contextlib import contextmanager

import pytest

from go_loop.engine.run import Holder
from go_loop.headless.launch import launch, relaunch
from go_loop.headless.runner import Runner
from go_loop.options.request import from_values
from go_loop.runs import handle as handle_module
from go_loop.runs import kinds
from go_loop.runs.handle import RunHandle
from go_loop.runs.lifecycle import controls
from go_loop.store import secret_values, secrets
from go_loop.store.place import locate
from go_loop.store.records import Records
from go_loop.system.shell import Shell
from go_loop.system.stopping import never
from tests.support import project
from tests.support.hooks import STATE
from tests.support.project import PRD, agent, do

SLOW = [
    (subprocess.Popen, "__init__"),
    (Shell, "run"),
    (shutil, "copyfile"),
    (shutil, "rmtree"),
    (secret_values, "in_env_files"),
    (kinds, "for_agent"),
]


@pytest.fixture
def slow_calls(monkeypatch):
    """The names of the slow calls that were made, by whether their thread held the lock."""
    calls = {True: set(), False: set()}
    holders = set()
    real_lock = handle_module.locked

    @contextmanager
    def lock(path):
        with real_lock(path) as held:
            holders.add(threading.get_ident())
            try:
                yield held
            finally:
                holders.discard(threading.get_ident())

    def watch(owner, name):
        real = getattr(owner, name)

        def watched(*args, **keywords):
            calls[threading.get_ident() in holders].add(name)
            return real(*args, **keywords)

        monkeypatch.setattr(owner, name, watched)

    monkeypatch.setattr(handle_module, "locked", lock)
    for owner, name in SLOW:
        watch(owner, name)
    return calls


def start(box, **options):
    request = from_values(PRD, {"agent_cmd": "agent", **options}, box.project)
    return launch(Records(locate(box.project)), request, Holder("headless"))


def test_nothing_slow_happens_under_the_lock(box, slow_calls):
    project.make(box, 3)
    agent(box, f"if [ $n = 1 ]; then {do(1)}; else {project.say_blocked('no key')}; fi")
    box.write("mine.txt", "uncommitted")
    handle = start(box, once=True)
    assert Runner(handle, never).to_the_end().status == "paused"
    box.write("later.txt", "uncommitted")
    relaunch(handle, from_values("", {"resume": True}, box.project), Holder("headless"))
    assert Runner(handle, never).to_the_end().status == "blocked"
    controls.settle(handle, "2", "accepted")
    handle.delete()
    assert slow_calls[True] == set()
    assert slow_calls[False] == {name for _, name in SLOW}


def test_saving_keeps_the_prompt_and_renders_none(box, slow_calls):
    project.make(box)
    agent(box)
    handle = start(box)
    prompt = box.read(STATE).partition("\n---\n")[2]
    slow_calls[False].clear()
    with handle.edit() as run:
        run.budget.limit.iterations = 77
    assert "for_agent" not in slow_calls[True] | slow_calls[False]
    assert "Feature 1" in prompt
    assert box.read(STATE).endswith(prompt)
    assert "max_iterations: 77" in box.read(STATE)


def test_the_state_file_follows_a_skip(box):
    project.make(box)
    agent(box)
    controls.settle(start(box), "1", "skipped")
    assert "Feature 2" in box.read(STATE)


def test_a_prompt_does_not_replace_the_persons_edit(box):
    project.make(box)
    agent(box)
    handle = start(box)
    box.write(STATE, box.read(STATE).replace("active: true", "active: false"))
    handle.show("Another prompt")
    assert handle.end_if_due().status == "paused"


def test_a_run_that_changed_while_it_was_prepared_is_not_overwritten(box):
    project.make(box)
    agent(box)
    handle = start(box)
    handle.reload()
    RunHandle.load(handle.records, handle.id).end("cancelled", "")
    assert not handle.take_over()
    assert box.status()["status"] == "cancelled"


def test_a_row_that_a_crash_kept_from_the_log_is_written_once_and_masked(box, monkeypatch):
    project.make(box)
    agent(box)
    monkeypatch.setenv("API_TOKEN", "madeUp12345678")
    handle = start(box)

    def crash(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(secrets, "secrets_of", crash)
        with pytest.raises(KeyboardInterrupt), handle.edit() as run:
            run.log("1", "FAILED", "it printed madeUp12345678")
    handle.complete_log()
    handle.complete_log()
    assert [row["notes"] for row in project.rows(box)] == ["it printed ***"]
