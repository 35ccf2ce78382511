import threading
from http.client import HTTPConnection

import pytest

from go_loop.engine.errors import Refusal
from go_loop.report.server import Server
from go_loop.runs.handle import RunHandle
from go_loop.store.place import locate
from go_loop.store.records import Records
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


def test_a_port_in_use_is_named(server):
    with pytest.raises(Refusal, match="in use"):
        Server(server.records, server.server_port)
