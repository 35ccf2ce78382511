import re
import shutil
import threading
from dataclasses import replace
from http.client import HTTPConnection
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from go_loop.agents import controls, roster
from go_loop.engine.errors import Refusal
from go_loop.report import page
from go_loop.report.server import Server
from go_loop.runs.handle import RunHandle
from go_loop.store.place import locate
from go_loop.store.records import Records
from tests.support.browser import chromium
from tests.support.project import agent
from tests.support.runs import run_of


@pytest.fixture
def server(box):
    records, run = Records(locate(box.project)), run_of()
    run.status = "paused"
    RunHandle(records, run).take_over()
    with Server(records) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def ask(server, path, method="GET", **headers):
    connection = HTTPConnection(*server.server_address)
    connection.request(method, path.replace("TOKEN", server.token), headers=headers)
    answer = connection.getresponse()
    return answer.status, answer.getheader("ETag"), answer.read().decode()


@pytest.mark.parametrize(
    ("path", "how", "status"),
    [
        ("/TOKEN/", {}, 200),
        ("/TOKEN/r1", {"Host": "localhost:8000"}, 200),
        ("/", {}, 403),
        ("/wrong/r1", {}, 403),
        ("/TOKEN/r1", {"Host": "example.com"}, 403),
        ("/TOKEN/r1", {"Host": "localhost.example.com"}, 403),
        ("/TOKEN/../runs/r1", {}, 404),
        ("/TOKEN/r1", {"method": "POST"}, 501),
    ],
)
def test_only_the_printed_address_opens_a_page(server, path, how, status):
    got, _, text = ask(server, path, **how)
    assert got == status
    assert ("Demo" in text) == (status == 200)
    assert server.server_address[0] == "127.0.0.1"


def test_a_page_is_sent_again_only_once_the_run_has_changed(server):
    unchanged = {"If-None-Match": ask(server, "/TOKEN/r1")[1]}
    assert ask(server, "/TOKEN/r1", **unchanged)[0] == 304
    RunHandle.load(server.records, "r1").remark("News.")
    assert ask(server, "/TOKEN/r1", **unchanged)[0] == 200


def test_the_address_works_without_its_last_slash(server):
    with urlopen(server.url.rstrip("/")) as answer:
        assert answer.url == server.url


def add_run(records, name, started_at, **fields):
    run = replace(run_of(), id=name, started_at=started_at, status="paused", **fields)
    RunHandle(records, run).take_over()


def listed(server):
    return re.findall(r'id="run-(\w+)"', ask(server, "/TOKEN/")[2])


def test_the_list_keeps_its_order_when_an_older_run_changes(server):
    add_run(server.records, "r2", started_at=200)
    with RunHandle.load(server.records, "r1").edit():
        pass
    assert listed(server) == ["r2", "r1"]


def test_the_list_names_a_damaged_run_and_counts_those_left_out(server, monkeypatch):
    monkeypatch.setattr(page, "MOST_RUNS", 1)
    for number in (2, 3, 4):
        add_run(server.records, f"r{number}", started_at=100 * number)
    server.records.record("r3").write_text("{")
    assert listed(server) == ["r4", "r3"]
    assert "Not shown: 2 older runs." in ask(server, "/TOKEN/")[2]
    assert "run.json is damaged" in ask(server, "/TOKEN/r3")[2]


@pytest.mark.long
def test_a_paused_agent_is_shown_as_paused_with_the_way_on(box, server):
    box.commit()
    box.cli("agent", "start", "night", "Write a note", "--no-timer", *agent(box, ":"))
    address = f"/TOKEN/{roster.load('night').run_id}"
    unchanged = {"If-None-Match": ask(server, address)[1]}
    controls.pause("night")
    for text in (ask(server, address, **unchanged)[2], ask(server, "/TOKEN/")[2]):
        assert ">running<" not in text
        assert ">paused<" in text
        assert "<code>go-loop agent resume night</code>" in text


@pytest.mark.long
def test_the_page_says_why_it_has_stopped_updating(server, monkeypatch):
    may_answer = threading.Event()
    with chromium() as browser:
        browser.goto(f"{server.url}r1")
        warning = browser.get_by_role("status")
        with monkeypatch.context() as patch:
            patch.setattr("go_loop.report.server.tip_of", lambda *_: may_answer.wait())
            expect(warning).to_contain_text("is running, but does not answer")
            may_answer.set()
        expect(warning).to_be_hidden()
        shutil.rmtree(server.records.folder("r1"))
        expect(warning).to_contain_text("It may have been removed")
        server.token = "as-after-a-restart"
        expect(warning).to_contain_text("It gets a new one at each start")


def test_a_port_in_use_is_named(server):
    with pytest.raises(Refusal, match="in use"):
        Server(server.records, server.server_port)
