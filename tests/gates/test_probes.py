import getpass
import os
import threading
import time

import pytest

from go_loop.engine.errors import Interrupted
from go_loop.engine.plan import Criterion
from go_loop.gates import probes
from go_loop.system.shell import Shell
from tests.support.servers import free_port, http_server, mqtt_broker


@pytest.fixture
def check(box):
    def check(kind, timeout=60, should_stop=lambda: False, **fields):
        criterion = Criterion(kind, **fields)
        shell = Shell(box.root / "logs", timeout, should_stop)
        result = probes.check_criterion(criterion, box.project, shell)
        assert result.name == criterion.describe()
        return result

    return check


@pytest.fixture
def listen(check):
    def listen(broker, topic="rover/pulse", within_seconds=30, **fields):
        fields |= {"broker": broker, "topic": topic, "within_seconds": within_seconds}
        return check("telemetry_reports", **fields)

    return listen


def endless_body(handler):
    handler.answer(200)
    while True:
        handler.wfile.write(b"tick ")
        time.sleep(0.01)


def endless_headers(handler):
    handler.wfile.write(b"HTTP/1.0 200 OK\r\nX-Slow: ")
    for _ in range(300):
        handler.wfile.write(b"z")
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("criterion", "words"),
    [
        (Criterion("shell_exit_zero", cmd="make"), "make"),
        (Criterion("tests_pass"), "the project's tests pass"),
        (Criterion("file_exists", path="a", min_bytes=9), "a exists with at least 9 bytes"),
        (Criterion("http_ok", url="u", contains="a\nb"), "u answers 2xx containing 'a\\nb'"),
        (
            Criterion("telemetry_reports", broker="b", topic="t", within_seconds=5.0),
            "t on b gets a fresh message within 5 s",
        ),
    ],
)
def test_a_criterion_in_words(criterion, words):
    assert criterion.describe() == words


def test_a_command_runs_in_the_folder(box, check):
    box.write("here", "")
    assert check("shell_exit_zero", cmd="test -f here").passed
    failed = check("shell_exit_zero", cmd="echo broken; exit 3")
    assert (failed.passed, failed.exit_status, failed.output) == (False, 3, "broken")


@pytest.mark.parametrize(
    ("path", "min_bytes", "fault"),
    [
        ("dist/app", 5, ""),
        ("dist/app", 6, "dist/app has only 5 bytes."),
        ("dist", 0, "dist is not a file."),
        ("dist/app/more", 0, "dist/app/more is missing."),
    ],
)
def test_file_exists(box, check, path, min_bytes, fault):
    box.write("dist/app", "12345")
    result = check("file_exists", path=path, min_bytes=min_bytes)
    assert (result.passed, result.output) == (not fault, fault)


@pytest.mark.parametrize(
    ("path", "fields", "fault"),
    [
        ("/", {}, ""),
        ("/", {"contains": "grün"}, ""),
        ("/", {"contains": "red"}, "The status is 200, but the body lacks 'red'."),
        ("/", {"status": 201}, "The status is 200."),
        ("/é", {}, ""),
        ("/gone", {}, "The status is 404."),
        ("/gone", {"status": 404, "contains": "no such"}, ""),
        ("/moved", {"contains": "grün"}, ""),
        ("/moved", {"status": 302}, ""),
        ("/circle", {}, "The status is 302."),
        ("/stream", {}, ""),
        ("/stream", {"contains": "tick tick tick"}, ""),
    ],
)
def test_http_ok(check, path, fields, fault):
    pages = {
        "/": "all grün",
        "/%C3%A9": (204, ""),
        "/moved": lambda handler: handler.answer(302, Location="/"),
        "/circle": lambda handler: handler.answer(302, Location="/circle"),
        "/stream": endless_body,
    }
    with http_server(pages) as url:
        result = check("http_ok", url=url + path, **fields)
    assert (result.passed, result.output) == (not fault, fault)


def test_nothing_listens(check, listen):
    address = f"127.0.0.1:{free_port()}"
    assert listen(address).output == f"No answer from {address}: Connection refused."
    assert check("http_ok", url=f"http://{address}").output.endswith(": Connection refused.")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_goes_through_no_proxy(check, host):
    os.environ["http_proxy"] = f"http://127.0.0.1:{free_port()}"
    with http_server({"/": "up"}) as url:
        assert check("http_ok", url=url.replace("127.0.0.1", host)).passed


def test_other_hosts_go_through_the_proxy(check):
    with http_server({"http://shop.invalid/": "up"}) as proxy:
        os.environ["http_proxy"] = proxy
        assert check("http_ok", url="http://shop.invalid/").passed


@pytest.mark.parametrize("page", [endless_body, endless_headers])
def test_a_slow_server_meets_the_deadline_a_cancel_and_our_patience(check, page, monkeypatch):
    asked = threading.Event()
    with http_server({"/": lambda handler: (asked.set(), page(handler))}) as url:
        with pytest.raises(Interrupted):
            check("http_ok", url=url, contains="end", should_stop=asked.is_set)
        late = check("http_ok", url=url, contains="end", timeout=0.1)
        assert (late.passed, late.timed_out) == (False, True)
        monkeypatch.setattr(probes, "ANSWER_SECONDS", 0.1)
        given_up = check("http_ok", url=url, contains="end")
        assert (given_up.passed, given_up.timed_out) == (False, False)


def test_a_fresh_message_counts(listen):
    with mqtt_broker() as broker, broker.heartbeat("rover/pulse", "alive"):
        assert listen(broker.address, contains="live").passed
        assert listen(f"mqtt://{broker.address}", topic="rover/#").passed
        assert not listen(broker.address, topic="other", within_seconds=0.2).passed
        wrong = listen(broker.address, contains="dead", within_seconds=1.5)
        assert wrong.output == "Messages arrived, but none contained 'dead'."


def test_a_retained_message_does_not(listen):
    with mqtt_broker() as broker:
        broker.publish("rover/pulse", "alive", retain=True)
        result = listen(broker.address, within_seconds=0.4)
    assert not result.passed
    assert result.output == "No fresh message arrived. A retained one does not count."


def test_listening_meets_the_deadline_and_a_cancel(listen):
    with mqtt_broker() as broker:
        assert listen(broker.address, within_seconds=600, timeout=0.2).timed_out
        with pytest.raises(Interrupted):
            listen(broker.address, within_seconds=600, should_stop=iter([0, 0, 1]).__next__)


def test_a_broker_that_wants_a_login(listen):
    with mqtt_broker("allow_anonymous false") as broker:
        assert "Not authorized" in listen(broker.address).output


def test_mqtts_checks_the_certificate(box, listen):
    box.sh(
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -days 2"
        " -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    )
    port = free_port()
    tls = (f"certfile {box.project}/cert.pem", f"keyfile {box.project}/key.pem")
    with (
        mqtt_broker(f"user {getpass.getuser()}", f"listener {port} 127.0.0.1", *tls) as broker,
        broker.heartbeat("rover/pulse", "alive"),
    ):
        os.environ["SSL_CERT_FILE"] = str(box.project / "cert.pem")
        assert listen(f"mqtts://127.0.0.1:{port}").passed
        del os.environ["SSL_CERT_FILE"]
        assert "CERTIFICATE_VERIFY_FAILED" in listen(f"mqtts://127.0.0.1:{port}").output
