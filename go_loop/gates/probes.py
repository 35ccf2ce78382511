"""The success criteria of a goal, except tests_pass, which is a run of the suite."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from go_loop.engine.evidence import Check
from go_loop.engine.plan import Criterion
from go_loop.system.shell import Shell
from go_loop.system.stopping import POLL_SECONDS

if TYPE_CHECKING:
    from urllib.request import OpenerDirector

    from paho.mqtt.client import Client

ANSWER_SECONDS = 10.0  # for a whole HTTP answer, or for a broker to take the subscription
_OUT_OF_TIME = "The time for checks ran out."

# A probe returns what is wrong, or "" if nothing is. It has to give up when the event is set.
Probe = Callable[[Criterion, threading.Event], str]


def check_criterion(criterion: Criterion, folder: Path, shell: Shell) -> Check:
    if criterion.kind == "shell_exit_zero":
        return shell.run(criterion.cmd, folder)
    began = time.monotonic()
    if criterion.kind == "file_exists":
        fault = _file_fault(criterion, folder)
    elif criterion.kind == "http_ok":
        fault = _watch(_http_fault, criterion, shell)
    else:
        fault = _watch(_telemetry_fault, criterion, shell)
    seconds = round(time.monotonic() - began, 2)
    timed_out = fault == _OUT_OF_TIME
    return Check(criterion.describe(), not fault, None, seconds, fault, timed_out=timed_out)


def _file_fault(criterion: Criterion, folder: Path) -> str:
    path = folder / os.path.expanduser(criterion.path)
    if not os.path.isfile(path):
        return f"{criterion.path} {'is not a file' if os.path.exists(path) else 'is missing'}."
    size = path.stat().st_size
    return f"{criterion.path} has only {size} bytes." if size < criterion.min_bytes else ""


def _watch(probe: Probe, criterion: Criterion, shell: Shell) -> str:
    """Run a probe in a thread, since a DNS look-up or a slow server cannot be interrupted."""
    over = threading.Event()
    faults: list[str] = []

    def run() -> None:
        try:
            faults.append(probe(criterion, over))
        except Exception as error:  # Any error that a server can cause counts as a failed check.
            faults.append(_no_answer(criterion, getattr(error, "reason", None) or error))

    thread = threading.Thread(target=run, daemon=True)
    # Each probe has a timeout, but a server that sends its headers slowly would outlast it.
    patience = time.monotonic() + ANSWER_SECONDS + criterion.within_seconds + 1
    thread.start()
    try:
        while (left := shell.seconds_left()) > 0 and not faults and time.monotonic() < patience:
            thread.join(min(POLL_SECONDS, left))
        if faults:
            return faults[0]
        return _no_answer(criterion, TimeoutError()) if left > 0 else _OUT_OF_TIME
    finally:
        over.set()


def _no_answer(criterion: Criterion, cause: object) -> str:
    reason = getattr(cause, "strerror", None) or str(cause)[:200].strip() or type(cause).__name__
    if isinstance(cause, TimeoutError):
        reason = f"timed out after {ANSWER_SECONDS:g} s"
    return f"No answer from {criterion.url or criterion.broker}: {reason}."


def _http_fault(criterion: Criterion, over: threading.Event) -> str:
    from urllib.error import HTTPError
    from urllib.parse import quote

    deadline = time.monotonic() + ANSWER_SECONDS
    url = quote(criterion.url, safe="%/:?#[]@!$&'()*+,;=")
    try:
        response = _opener(criterion).open(url, timeout=ANSWER_SECONDS)
    except HTTPError as error:
        response = error
    with response:
        status = response.status
        if status != criterion.status and (criterion.status or status // 100 != 2):
            return f"The status is {status}."
        wanted, seen = criterion.contains.encode(), b""
        while wanted not in seen:
            if over.is_set() or time.monotonic() > deadline or not (more := response.read1(65536)):
                return f"The status is {status}, but the body lacks {criterion.contains!r}."
            seen = seen[-len(wanted) :] + more
    return ""


def _opener(criterion: Criterion) -> "OpenerDirector":
    from ipaddress import ip_address
    from urllib import request

    class Proxies(request.ProxyHandler):
        def proxy_open(self, req: request.Request, proxy: str, type: str) -> Any:
            host = urlsplit(req.full_url).hostname or ""
            try:
                local = ip_address(host).is_loopback or ip_address(host).is_unspecified
            except ValueError:
                local = host.rstrip(".").split(".")[-1] == "localhost"
            return None if local else super().proxy_open(req, proxy, type)

    class Redirects(request.HTTPRedirectHandler):
        def redirect_request(self, *args: Any) -> request.Request | None:
            return None if criterion.status // 100 == 3 else super().redirect_request(*args)

    return request.build_opener(Proxies, Redirects)


def _telemetry_fault(criterion: Criterion, over: threading.Event) -> str:
    from paho.mqtt.client import Client
    from paho.mqtt.enums import CallbackAPIVersion

    answers: list[Any] = []  # the broker's, to the connection and then to the subscription
    matches: set[bool] = set()  # for the fresh messages

    def on_message(_client: Client, _data: Any, message: Any) -> None:
        if not message.retain:
            matches.add(criterion.contains.encode() in message.payload)

    def listen(seconds: float, enough: Callable[[], object]) -> bool:
        deadline = time.monotonic() + seconds
        while not enough() and not over.is_set() and (left := deadline - time.monotonic()) > 0:
            lost = client.loop(min(POLL_SECONDS, left))
            if refused := [answer for answer in answers if answer.is_failure]:
                raise OSError(f"the broker refused ({refused[0]})")
            if lost and not enough():
                raise OSError("the connection was closed")
        return bool(enough())

    client = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
    client.on_connect = lambda _client, _data, _flags, answer, _extra: answers.append(answer)
    client.on_subscribe = lambda _client, _data, _id, codes, _extra: answers.extend(codes)
    client.on_message = on_message
    with _subscribed(client, criterion):
        if not listen(ANSWER_SECONDS, lambda: answers[1:]):
            raise TimeoutError
        if listen(criterion.within_seconds, lambda: True in matches):
            return ""
    if matches:
        return f"Messages arrived, but none contained {criterion.contains!r}."
    return "No fresh message arrived. A retained one does not count."


@contextmanager
def _subscribed(client: "Client", criterion: Criterion) -> Iterator[None]:
    broker = urlsplit(criterion.broker if "://" in criterion.broker else f"//{criterion.broker}")
    secure = broker.scheme == "mqtts"
    if secure:
        client.tls_set()
    client.connect_timeout = ANSWER_SECONDS
    client.connect(broker.hostname or "", broker.port or (8883 if secure else 1883))
    try:
        client.subscribe(criterion.topic)
        yield
    finally:
        client.disconnect()
