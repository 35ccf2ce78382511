import json
import os
import plistlib
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from go_loop.agents import timer
from go_loop.engine.errors import Refusal
from go_loop.store.home import home
from tests.support.sandbox import wait_for

THEIRS = b"MAILTO=ada\r\n\n# caf\xe9 \n0 3 * * * backup  \n"
# Reports how it was started, and waits for as long as the file `hold` exists.
MAIN = """import json, os, sys, time
print(json.dumps([{version}, sys.argv[1:], os.environ["GO_LOOP_HOME"]]), flush=True)
while os.path.exists("hold"):
    time.sleep(0.02)
print(os.path.exists(__file__))
"""


@pytest.fixture(autouse=True)
def release(box, monkeypatch):
    """Puts a version of a stand-in package where the plugin is."""
    package = box.root / "plugin/go_loop"
    package.mkdir(parents=True)
    monkeypatch.setattr(timer, "PACKAGE", package)
    monkeypatch.setattr(sys, "platform", "linux")

    def release(version):
        (package / "__main__.py").write_text(MAIN.format(version=version))

    release(1)
    return release


@pytest.fixture
def table(box):
    return box.home / "crontab"


@pytest.fixture
def launchctl(box, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    box.program("launchctl", '#!/bin/sh\necho "$1" >>"$HOME/calls"\n')
    return box.home / "calls"


def fire(table):
    command = table.read_text().removeprefix("* * * * * ")
    assert "%" not in command.replace("\\%", "")
    return subprocess.Popen(["/bin/sh", "-c", command.replace("\\%", "%")], env={})


def log():
    path = home() / "timer/tick.log"
    return path.read_text().splitlines() if path.exists() else []


@pytest.mark.parametrize("theirs", [b"", THEIRS, THEIRS + b"@daily unfinished"])
def test_one_line_comes_and_goes_and_no_other_byte_changes(table, theirs):
    if theirs:
        table.write_bytes(theirs)
    assert not timer.installed()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: timer.install(), range(3)))
    [ours] = [line for line in table.read_bytes().splitlines(True) if b"# go-loop." in line]
    assert table.read_bytes().replace(ours, b"") == theirs
    assert timer.installed()
    timer.remove()
    timer.remove()
    assert table.read_bytes() == theirs
    assert not timer.installed()


def test_each_home_has_its_own_line(box, table):
    timer.install()
    first = table.read_bytes()
    os.environ["GO_LOOP_HOME"] = str(box.root / "other")
    assert not timer.installed()
    timer.install()
    assert table.read_bytes().count(b"\n") == 2
    timer.remove()
    assert table.read_bytes() == first


@pytest.mark.parametrize("change", [timer.install, timer.remove])
def test_an_unreadable_table_is_never_overwritten(box, table, change):
    box.program("crontab", f'#!/bin/sh\n[ "$1" = -l ] || : >"{table}"\necho denied >&2; exit 1\n')
    with pytest.raises(Refusal, match=r"denied.*agent serve"):
        change()
    assert not table.exists()


def test_a_rejected_table_is_reported(box):
    box.program("crontab", '#!/bin/sh\n[ "$1" = -l ]\n')
    with pytest.raises(Refusal, match="exit 1"):
        timer.install()


def test_the_line_ticks_from_an_awkward_home_after_the_plugin_is_gone(box, table):
    os.environ["GO_LOOP_HOME"] = str(box.root / '100% Ada\'s "$HOME" #1 \\%')
    os.environ["XDG_CONFIG_HOME"] = "/my config"
    timer.install()
    shutil.rmtree(timer.PACKAGE)
    assert fire(table).wait() == 0
    assert json.loads(log()[0]) == [1, ["agent", "tick"], str(home())]
    script = (home() / "timer/tick").read_text()
    assert script.count("export ") == 2 and "XDG_CONFIG_HOME='/my config'" in script


def test_an_update_spares_the_code_of_a_running_tick(box, table, release):
    timer.install()
    hold = box.write("hold", "")
    running = fire(table)
    try:
        wait_for(log)
        for version in (2, 3, 4):
            release(version)
            timer.install()
    finally:
        hold.unlink()
    assert (running.wait(), fire(table).wait()) == (0, 0)
    assert log()[1] == "True" and json.loads(log()[2])[0] == 4
    assert len(list((home() / "timer/code").iterdir())) == 3


def test_a_long_log_is_rotated(table):
    timer.install()
    (home() / "timer/tick.log").write_text("\n" * (timer.LOG_LIMIT + 1))
    fire(table).wait()
    assert len(log()) == 2


def test_without_crontab_nothing_is_installed(box):
    os.environ["PATH"] = str(box.home)
    timer.install()
    timer.remove()
    assert not timer.installed() and not home().exists()
    assert timer.problem() == "There is no crontab program on this machine."


@pytest.mark.parametrize(
    ("name", "said"), [("cron", ""), ("sh", "The cron daemon is not running.")]
)
def test_the_daemon_must_be_running(monkeypatch, name, said):
    monkeypatch.setattr("psutil.process_iter", lambda _: [SimpleNamespace(info={"name": name})])
    assert timer.problem() == said


def test_macos_gets_a_launch_agent(box, table, launchctl):
    timer.install()
    timer.install()
    [path] = (box.home / "Library/LaunchAgents").iterdir()
    job = plistlib.loads(path.read_bytes())
    assert (job["StartInterval"], timer.installed(), timer.problem()) == (60, True, "")
    subprocess.run(job["ProgramArguments"], env={}, check=True)
    wait_for(lambda: len(log()) == 2)
    timer.remove()
    timer.remove()
    assert launchctl.read_text().split() == ["bootstrap", "print", "bootout"]
    assert not (timer.installed() or path.exists() or table.exists())


def test_an_older_launch_agent_loses_its_throttle_and_stays_loaded(box, launchctl):
    timer.install()
    [path] = (box.home / "Library/LaunchAgents").iterdir()
    job = plistlib.loads(path.read_bytes())
    del job["ProcessType"]
    path.write_bytes(plistlib.dumps(job))
    timer.install()
    assert plistlib.loads(path.read_bytes())["ProcessType"] == "Interactive"
    assert launchctl.read_text().split() == ["bootstrap", "print"]


def test_a_launch_agent_that_does_not_load_is_not_installed(box, launchctl):
    box.program("launchctl", "#!/bin/sh\necho no domain >&2; exit 5\n")
    with pytest.raises(Refusal, match="no domain"):
        timer.install()
    assert not timer.installed()
