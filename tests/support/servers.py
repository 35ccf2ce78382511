"""Real servers on loopback: HTTP, a webhook's receiver, ntfy and an MQTT broker."""

import json
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import urlopen

from paho.mqtt import publish

from tests.support.sandbox import TOOLS, wait_for


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def http_server(pages):
    """Yields the base URL. `pages` is read at each request, so a test may change it.

    It maps a path to text, to (status, text), or to a function that answers through the handler.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            page = pages.get(self.path, (404, "no such page"))
            with suppress(ConnectionError):
                if callable(page):
                    page(self)
                else:
                    self.answer(*(page if isinstance(page, tuple) else (200, page)))

        def do_POST(self):
            self.body = self.rfile.read(int(self.headers["content-length"])).decode()
            self.do_GET()

        def answer(self, status, text="", **headers):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def webhook(box, settings="events = ['ended']"):
    """Puts a webhook in the person's config, and yields the list of the JSON bodies it has got."""
    bodies = []

    def receive(request):
        bodies.append(json.loads(request.body))
        request.answer(200)

    with http_server({"/": receive}) as url:
        box.configure(f"[[webhook]]\nurl = '{url}/'\n{settings}")
        yield bodies


@contextmanager
def _serving(argv, port):
    def listening():
        assert process.poll() is None, f"{argv[0]} did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(argv) as process:
        try:
            wait_for(listening)
            yield
        finally:
            process.kill()


@contextmanager
def ntfy_topic():
    """Yields a topic's URL on a running ntfy, and a function that gives the topic's messages."""
    port = free_port()
    url = f"http://127.0.0.1:{port}/night"

    def messages():
        with urlopen(f"{url}/json?poll=1") as response:
            return [json.loads(line) for line in response]

    with _serving([TOOLS / "ntfy", "serve", f"--listen-http=127.0.0.1:{port}"], port):
        yield url, messages


class Broker:
    def __init__(self, port):
        self.port = port
        self.address = f"127.0.0.1:{port}"

    def publish(self, topic, text, retain=False):
        publish.single(topic, text, qos=1, retain=retain, hostname="127.0.0.1", port=self.port)

    @contextmanager
    def heartbeat(self, topic, text, when=lambda: True):
        """Publishes a fresh message twenty times a second, whenever `when()` holds."""
        over = threading.Event()

        def beat():
            while not over.wait(0.05):
                if when():
                    self.publish(topic, text)

        thread = threading.Thread(target=beat)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()


@contextmanager
def mqtt_broker(*settings):
    """Yields a running mosquitto as a Broker. `settings` are further lines of its configuration."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "mosquitto.conf")
        lines = [f"listener {port} 127.0.0.1", "allow_anonymous true", "log_dest none", *settings]
        config.write_text("\n".join(lines) + "\n")
        with _serving(["mosquitto", "-c", config], port):
            yield Broker(port)
