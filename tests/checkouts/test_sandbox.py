"""Each real means of Linux confines a command, and one that does not hold is never used."""

import os
import select
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from go_loop.checkouts.sandbox import choice, seatbelt
from go_loop.checkouts.sandbox.access import Access
from go_loop.checkouts.sandbox.trial import try_out
from go_loop.engine.errors import Refusal
from go_loop.engine.settings import Settings

LINUX = choice.MEANS["linux"]
BUBBLEWRAP, OWN_NETWORK, CLOSED_PORTS = LINUX.values()


def on_landlock(version, launcher):
    """The launcher, as on a kernel with at most that version of Landlock."""

    def older(access):
        *_, script, rules = launcher(access)
        code = (
            "import runpy, py_landlock as landlock; real = landlock.get_abi_version(); "
            f"landlock.get_abi_version = lambda: min(real, {version}); "
            f"runpy.run_path({script!r}, run_name='__main__')"
        )
        return [sys.executable, "-Ic", code, rules]

    return older


ALL = {
    **LINUX,
    "Linux 6.1": on_landlock(2, OWN_NETWORK),
    "Linux 6.8 without namespaces": on_landlock(4, CLOSED_PORTS),
}


@pytest.fixture(autouse=True)
def no_sockets_of_other_tests(monkeypatch):
    """One that goes as bubblewrap covers it fails the start, and these tests start only once."""
    on_the_machine = psutil.net_connections

    def connections(kind):
        return [each for each in on_the_machine(kind) if kind != "unix" or each.pid == os.getpid()]

    monkeypatch.setattr(psutil, "net_connections", connections)


def confined(launcher, code, folder, ports=()):
    argv = [*launcher(Access([folder], ports)), sys.executable, "-ISc", code]
    return subprocess.run(argv, cwd=folder, capture_output=True, text=True, timeout=60)


def has_heard(*servers):
    return bool(select.select(servers, [], [], 0)[0])


@pytest.mark.parametrize("name", ALL)
def test_each_means_passes_the_trial(name):
    assert choice._fault_of(ALL[name], ()) == ""


@pytest.mark.parametrize("name", ALL)
def test_nothing_outside_is_changed_or_reached(box, name):
    (box.home / "data").write_text("theirs")
    (box.project / "link").symlink_to(box.home)
    short = Path(tempfile.gettempdir())
    os.chdir(short)
    with (
        socket.create_server("relative.sock", family=socket.AF_UNIX) as by_path,
        socket.create_server(f"\0{short}", family=socket.AF_UNIX) as abstract,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(("127.0.0.1", 0))
        code = f"""
import os, shutil, socket
for attempt in (
    lambda: open("link/data", "w"),
    lambda: open("link/new", "w"),
    lambda: os.rename("link/data", "stolen"),
    lambda: (os.link("link/data", "twin"), open("twin", "w")),
    lambda: socket.socket(socket.AF_UNIX).connect("{short}/relative.sock"),
    lambda: socket.socket(socket.AF_UNIX).connect("\\0{short}"),
    lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", {udp.getsockname()}),
):
    try:
        attempt()
    except OSError:
        print("denied")
"""
        result = confined(ALL[name], code, box.project)
        assert result.returncode == 0, result.stderr
        assert not has_heard(by_path, abstract, udp)
    assert (box.home / "data").read_text() == "theirs"
    assert not (box.home / "new").exists()


@pytest.mark.parametrize("name", LINUX)
def test_a_process_outside_cannot_be_ended(box, name):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as theirs:
        confined(LINUX[name], f"import os; os.kill({theirs.pid}, 9)", box.project)
    assert theirs.returncode == 0


@pytest.mark.parametrize("name", LINUX)
def test_the_command_can_use_what_it_makes_itself(box, name):
    code = """
import multiprocessing, os, pty, socket
multiprocessing.get_context("fork").Lock()
pty.openpty()
os.makedirs("a/b"); os.rename("a/b", "c")
with socket.create_server("s", family=socket.AF_UNIX):
    socket.socket(socket.AF_UNIX).connect("s")
"""
    result = confined(LINUX[name], code, box.project)
    assert result.returncode == 0, result.stderr


def test_an_opened_port_is_the_only_one_reached(box):
    with (
        socket.create_server(("127.0.0.1", 0)) as opened,
        socket.create_server(("127.0.0.1", 0)) as other,
    ):
        sandbox = choice.sandbox_for(Settings(sandbox_port=[opened.getsockname()[1]]))
        addresses = [opened.getsockname(), other.getsockname()]
        code = f"import socket\nfor each in {addresses}: socket.socket().connect_ex(each)"
        confined(sandbox.launcher, code, box.project, sandbox.opened.ports)
        assert has_heard(opened)
        assert not has_heard(other)


def test_landlock_takes_over_from_a_bubblewrap_that_does_not_hold(box):
    box.program("bwrap", '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n')
    choice._fault_of.cache_clear()
    try:
        assert choice.sandbox_for(Settings()).name.startswith("Landlock")
    finally:
        choice._fault_of.cache_clear()


@pytest.mark.parametrize(
    ("launcher", "fault"),
    [
        (lambda access: [], "write outside its folder"),
        (lambda access: ["sh", "-c", "echo no namespaces >&2"], r"not start \(no namespaces"),
        (on_landlock(3, CLOSED_PORTS), "reach a running server"),
        (
            lambda access: [word for word in BUBBLEWRAP(access) if word != "--unshare-net"],
            "reach a running server",
        ),
    ],
)
def test_the_trial_says_what_is_wrong(launcher, fault):
    with pytest.raises(Refusal, match=fault):
        try_out(launcher, ())


def test_on_macos_a_path_is_never_part_of_the_rules():
    path = Path('/a") (allow default')
    words = seatbelt.launcher(Access([path]))
    assert str(path) not in words[2]
    assert f"-DPATH0={path}" in words
