"""A real HTTP server and a real MQTT broker, both on loopback."""

import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from paho.mqtt import publish

from tests.support.sandbox import wait_for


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

    def listening():
        assert process.poll() is None, "mosquitto did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "mosquitto.conf")
        lines = [f"listener {port} 127.0.0.1", "allow_anonymous true", "log_dest none", *settings]
        config.write_text("\n".join(lines) + "\n")
        with subprocess.Popen(["mosquitto", "-c", config]) as process:
            try:
                wait_for(listening)
                yield Broker(port)
            finally:
                process.kill()
