"""The old code under a new test touches nothing real."""

import os
import select
import socket

import pytest

from go_loop.checkouts.sandbox import choice
from go_loop.installation.doctor import examine
from go_loop.options.config import configured
from go_loop.runs.requirements import sandbox_remarks
from go_loop.store.place import locate
from go_loop.store.records import Records
from tests.support.runs import run_of

SUITE = "python -m unittest"
STORE = """import os
def clear():
    folder = %s open(".env").read()
    for name in os.listdir(folder):
        os.remove(os.path.join(folder, name))
"""
TEST_STORE = """import os, tempfile, unittest, store
class T(unittest.TestCase):
    def test(self):
        os.environ["UPLOADS"] = folder = tempfile.mkdtemp()
        open(folder + "/x", "w").close()
        store.clear()
        self.assertEqual(os.listdir(folder), [])
"""
DATABASE = """import os, socket
def reset():
    socket.create_connection(("127.0.0.1", int(%s %d))).close()
"""
TEST_DATABASE = """import os, socket, unittest, database
class T(unittest.TestCase):
    def test(self):
        with socket.create_server(("127.0.0.1", 0)) as own:
            os.environ["PORT"] = str(own.getsockname()[1])
            database.reset()
"""
TEST_ONE = """import unittest, calc
class T(unittest.TestCase):
    def test(self): assert calc.ONE == 1
"""


@pytest.fixture(params=choice.MEANS["linux"])
def each_means(request, monkeypatch):
    only = {request.param: choice.MEANS["linux"][request.param]}
    monkeypatch.setitem(choice.MEANS, "linux", only)


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        yield listening


def test_the_persons_folder_and_server_are_left_alone(box, story, each_means, server):
    port = server.getsockname()[1]
    old = {"store.py": STORE % "", "database.py": DATABASE % ("", port)}
    story.begin({".gitignore": ".env\nuploads", **old})
    box.write(".env", str(box.project / "uploads"))
    box.write("uploads/contract.pdf", "the only copy")
    files = {
        "store.py": STORE % 'os.environ.get("UPLOADS") or',
        "database.py": DATABASE % ('os.environ.get("PORT") or', port),
        "test_store.py": TEST_STORE,
        "test_database.py": TEST_DATABASE,
    }
    proof = story.prove(files, SUITE)
    assert proof.tests == ["test_database.py::T::test", "test_store.py::T::test"], proof
    assert box.read("uploads/contract.pdf") == "the only copy"
    assert not select.select([server], [], [], 0)[0]


@pytest.mark.long
def test_tests_that_need_a_server_get_a_proof_once_its_port_is_opened(story, server):
    port = server.getsockname()[1]
    story.begin({"calc.py": "ONE = 0", "database.py": DATABASE % ("", port)})
    files = {"calc.py": "ONE = 1", "test_calc.py": f"import database; database.reset()\n{TEST_ONE}"}
    assert "--sandbox-port" in story.prove(files, SUITE).reason
    story.settings = {"sandbox_port": [port]}
    assert story.prove({}, SUITE).proven


def test_with_no_sandbox_nothing_is_run_unless_the_person_says_so(box, story, monkeypatch):
    monkeypatch.setitem(choice.MEANS, "linux", {"broken": lambda access: []})
    story.begin({"calc.py": "ONE = 0"})
    command = f"touch '{box.home}/ran' && {SUITE}"
    proof = story.prove({"calc.py": "ONE = 1", "test_calc.py": TEST_ONE}, command)
    assert "no sandbox holds" in proof.reason
    assert not (box.home / "ran").exists()
    story.settings = {"no_sandbox": True}
    assert story.prove({}, command).proven


def test_an_install_goes_to_a_layer_over_the_active_environment(box, story):
    venv = box.root / "env"
    box.sh(f"python -m venv --without-pip {venv}")
    os.environ.update(VIRTUAL_ENV=str(venv), PATH=f"{venv}/bin:{os.environ['PATH']}")
    story.begin({"calc.py": "ONE = 0"})
    install = "pwd >$(python -c 'import site; print(site.getsitepackages()[0])')/calc.pth"
    files = {"calc.py": "ONE = 1", "test_calc.py": TEST_ONE}
    assert story.prove(files, f"{install} && {SUITE}").proven
    assert not list(venv.rglob("calc.pth"))


def test_the_start_and_doctor_say_why_there_is_no_sandbox(box, monkeypatch):
    monkeypatch.setitem(choice.MEANS, "linux", {"broken": lambda access: []})
    why = "broken: it let a command write outside its folder"
    [remark] = sandbox_remarks(run_of())
    assert why in remark
    [sandbox] = [each for each in examine(Records(locate(box.project))) if each.name == "sandbox"]
    assert not sandbox.ok
    assert why in sandbox.detail


def test_a_project_cannot_open_the_sandbox(box):
    box.write(".claude/go-loop.toml", "no_sandbox = true\nsandbox-path = ['/']\nsandbox_port = [1]")
    settings, remarks = configured(box.project)
    assert settings == {"review": "never"}
    assert len(remarks) == 3
