"""Ending a child and all that it started, on Linux and on a simulated macOS."""

import ctypes
import os
import subprocess
import sys
import time
from queue import SimpleQueue
from types import SimpleNamespace

import psutil
import pytest

from go_loop.runs.lookup import holder_for, is_alive
from go_loop.system import processes, supervision
from go_loop.system.keeper import Keeper
from go_loop.system.shell import Shell
from tests.support.sandbox import REPO, is_running, wait_for

# macOS hands us no orphans, and psutil's environ() there is empty or raises SystemError.
LIKE_MACOS = """
import site; site.main()
import ctypes, runpy, sys, psutil
def environ(process):
    if process.pid % 2:
        raise SystemError
    return {{}}
psutil.Process.environ = environ
sys.platform = "darwin"
runpy.run_path({keeper!r}, run_name="__main__")
"""
DAEMON = "perl -e '$0 = q(server); open F, q(>), qq($ENV{HOME}/pid); print F $$; close F; sleep 99'"
STARTED = "until [ -s ~/pid ]; do sleep 0.05; done"


@pytest.fixture(params=["linux", "macos"])
def system(request, box, monkeypatch):
    monkeypatch.setattr(supervision, "_idle_keepers", SimpleQueue())
    if request.param == "macos":
        script = box.write("../keeper.py", LIKE_MACOS.format(keeper=processes.KEEPER))
        monkeypatch.setattr(processes, "KEEPER", str(script))
    return request.param


def test_an_orphan_with_a_title_and_no_environment_is_ended(box, system):
    # On macOS, only one that stays in the session can be found.
    away = "setsid" if system == "linux" else ""
    check = Shell(box.home, 30).run(
        f"({away} env -i HOME=$HOME {DAEMON} &); {STARTED}; exit 3", box.project
    )
    assert check.exit_status == 3
    assert not is_running(box.pid_in("pid"))


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_a_later_session_with_the_id_of_the_commands_is_left_alone(monkeypatch, platform):
    monkeypatch.setattr(sys, "platform", platform)
    # A real prctl would hand this process the orphans of all later tests.
    monkeypatch.setattr(ctypes, "CDLL", lambda _: SimpleNamespace(prctl=lambda *_: 0))
    keeper = Keeper(["true"], report=-1)
    keeper.command.wait()
    keeper.has_exited = True
    if not keeper.gets_orphans:
        keeper.family()  # It looks ten times a second, for as long as a daemon is kept.
    stranger = psutil.Process().parent()
    monkeypatch.setattr(os, "getsid", lambda pid: keeper.command.pid if pid == stranger.pid else 0)
    assert stranger not in keeper.family()


def test_a_command_that_exits_during_a_look_still_gets_the_search_for_orphans(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    keeper = Keeper(["true"], report=-1)
    keeper.command.wait()
    monkeypatch.setattr(os, "waitpid", lambda *_: (0, 0))  # It was still running when asked.
    monkeypatch.setattr(keeper, "family", list)
    assert keeper.anything_left()


def test_a_keeper_serves_again_with_nothing_left_of_the_last_command(box, system):
    def run(command, folder, **env):
        return Shell(box.home, 30).run(command, folder, env).output

    keeper = run("echo $PPID; kill $PPID; sleep 99", box.home, LEFT="over").split()[0]
    large = {f"BIG{n}": "x" * 100_000 for n in range(5)}
    told = run('echo "$PPID [$LEFT] $PWD ${#BIG4}"', box.project, **large)
    assert told == f"{keeper} [] {box.project} 100000"


def test_an_idle_keeper_that_was_ended_is_replaced(box, system):
    keeper = int(Shell(box.home, 30).run("echo $PPID", box.project).output)
    psutil.Process(keeper).terminate()
    assert Shell(box.home, 30).run("true", box.project).passed


def test_a_child_does_not_outlive_kill_9(box, system):
    code = (
        "from go_loop.system import processes, shell; from pathlib import Path; import sys;"
        "processes.KEEPER = sys.argv[1]; shell.Shell(Path.home(), 99).run(sys.argv[2], Path.home())"
    )
    argv = [sys.executable, "-c", code, processes.KEEPER, f"setsid {DAEMON} & wait"]
    with subprocess.Popen(argv, cwd=REPO) as parent:
        pid = box.pid_in("pid")
        parent.kill()
    assert wait_for(lambda: not is_running(pid))


def test_a_cancel_finds_an_agent_without_its_environment(box, system, monkeypatch):
    monkeypatch.setattr(psutil.Process, "environ", lambda _: {})
    streams = (box.write("in", ""), box.home / "out", box.home / "out")
    argv = ["sh", "-c", f"trap 'touch ~/asked; exit' TERM; {DAEMON} & wait"]
    with supervision.supervised(argv, box.project, box.env, streams, run_tag=f"M{os.getpid()}"):
        pid = box.pid_in("pid")
        processes.end_tagged(f"M{os.getpid()}")
        assert not is_running(pid)
        assert (box.home / "asked").exists()


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_a_holder_stays_alive_when_the_boot_time_moves(monkeypatch, platform):
    monkeypatch.setattr(sys, "platform", platform)
    holder = holder_for("headless", "", os.getpid())
    monkeypatch.setattr(psutil, "boot_time", lambda: time.time() - 12345)
    assert holder.pid
    assert is_alive(holder)


def test_a_long_log_keeps_its_ends_and_an_endless_one_is_cut_off(box, monkeypatch):
    monkeypatch.setattr(supervision, "MOST_LOG_BYTES", 1000)
    monkeypatch.setattr(supervision, "MOST_OUTPUT_BYTES", 1_000_000)
    check = Shell(box.home, 30).run("seq 10000", box.project)
    with open(check.log) as log:
        text = log.read()
    assert text[:4] == "1\n2\n"
    assert text[-6:] == "10000\n"
    assert len(text) < 1100
    assert Shell(box.home, 30).run("seq 500000; sleep 99", box.project).exit_status == -9
