"""Serving the pages live, to whoever on this machine has the address. It changes nothing."""

import secrets
import time
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zlib import crc32

from go_loop.agents import roster
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Run
from go_loop.report.account import with_its_agents_state
from go_loop.report.branch import tip_of
from go_loop.report.page import list_page, run_page
from go_loop.runs import lookup
from go_loop.runs.handle import RunHandle
from go_loop.store.failures import explain
from go_loop.store.files import stamp
from go_loop.store.records import Records

CLOCK_SECONDS = 10  # How often a live page refreshes its times when nothing else changes.
# Any other name may be one that a foreign site has pointed at this machine. The port is free, so
# that the page works through `ssh -L`.
_HOSTS = ("127.0.0.1", "localhost")
_OTHER_ADDRESS = (
    "go-loop web does not know this address. It gets a new one at each start: use the one that it "
    "printed last."
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",  # The page itself has the rest.
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Server(ThreadingHTTPServer):
    def __init__(self, records: Records, port: int = 0) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise Refusal(f"Port {port} cannot be used: {error.strerror}. Drop --port.") from error
        self.records = records
        self.token = secrets.token_urlsafe(24)
        self.url = f"http://127.0.0.1:{self.server_port}/{self.token}/"


class _Handler(BaseHTTPRequestHandler):
    """Only GET is defined, so any other method is refused."""

    server: Server
    timeout = 30

    def do_GET(self) -> None:
        token, slash, run_id = self.path.partition("?")[0].removeprefix("/").partition("/")
        if self.headers.get("Host", "").partition(":")[0].lower() not in _HOSTS:
            return self._answer(HTTPStatus.FORBIDDEN, "Use 127.0.0.1 in the address.")
        if not secrets.compare_digest(token.encode(), self.server.token.encode()):
            return self._answer(HTTPStatus.FORBIDDEN, _OTHER_ADDRESS)
        if not slash:  # The list's links are relative to it.
            return self._answer(HTTPStatus.TEMPORARY_REDIRECT, "", Location=f"/{token}/")
        try:
            return self._show_run(run_id) if run_id else self._show_list()
        except Exception as error:
            return self._answer(HTTPStatus.INTERNAL_SERVER_ERROR, explain(error))

    def _show_list(self) -> None:
        records = self.server.records
        ours = (each for each in roster.everyone() if each.records.store == records.store)
        agents = [roster.agent_status(each.name) for each in ours]
        runs = list(lookup.all_runs(records))
        page = list_page(records, runs, agents, time.time())
        self._answer(HTTPStatus.OK, page, version=str(crc32(page.encode(errors="replace"))))

    def _show_run(self, run_id: str) -> None:
        records = self.server.records
        if run_id not in (record.parent.name for record in records.store.glob("runs/*/run.json")):
            return self._answer(
                HTTPStatus.NOT_FOUND, "There is no such run. It may have been removed."
            )
        files = (records.record(run_id), records.folder(run_id) / "events.jsonl")
        stamps = " ".join(map(stamp, files))  # Taken first, so that no change is ever missed.
        run = lookup.as_it_stands(records.load(run_id))
        status = with_its_agents_state(run).status  # It can change while no file of the run does.
        version = f"{crc32(stamps.encode())}-{status}-{_clock(run)}-{tip_of(records, run)}"
        if self.headers.get("If-None-Match") == f'"{version}"':
            return self._answer(HTTPStatus.NOT_MODIFIED, "", version)
        page = run_page(RunHandle(records, run), time.time(), is_live=True)
        return self._answer(HTTPStatus.OK, page, version)

    def _answer(self, status: HTTPStatus, text: str, version: str = "", **headers: str) -> None:
        body = text.encode(errors="replace")
        kind = "html" if version else "plain"
        headers |= {"Content-Type": f"text/{kind}; charset=utf-8", "Content-Length": str(len(body))}
        with suppress(ConnectionError):  # The reader has gone.
            self.send_response(status)
            for name, value in (_HEADERS | headers | {"ETag": f'"{version}"'}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, since every address contains the token."""


def _clock(run: Run) -> int:
    return int(time.time() // CLOCK_SECONDS) if run.running else 0
