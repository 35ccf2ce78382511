"""Asking GitHub through `gh`, which has the login. Each failure gets a message with its fix."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from email.message import Message
from functools import cached_property
from http.client import parse_headers
from typing import IO, Any, NamedTuple

from go_loop.engine.errors import Refusal
from go_loop.engine.text import duration, one_line, shortened
from go_loop.github.address import Address

Json = dict[str, Any]

REQUEST_SECONDS = 120
MOST_LOG_BYTES = 2_000_000
# With these, gh would colour its output or add to it.
_DISPLAY_VARIABLES = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")
_ALLOW_ESCAPES = "--allow-escape-sequences"


class Listing(NamedTuple):
    """A list in GitHub's GraphQL API, which comes in pages."""

    holder: str  # The type that has it.
    field: str
    selection: str
    arguments: str = "first: 50"

    def page(self, after: str = "null") -> str:
        return (
            f"{self.field}({self.arguments}, after: {after}) "
            f"{{ pageInfo {{ hasNextPage endCursor }} nodes {{ {self.selection} }} }}"
        )


class Response(NamedTuple):
    status: int
    headers: Message
    body: bytes


class Gh:
    def __init__(self, address: Address) -> None:
        self.address = address

    def check_login(self) -> None:
        """It asks no server, so a host that the person has no login for gets no request."""
        if not shutil.which("gh"):
            raise Refusal(
                "go-loop reads GitHub through `gh`, which is not on the PATH. Install it from "
                "https://cli.github.com, and then run `gh auth login`."
            )
        asked = self._run(["auth", "token", "--hostname", self.address.host], subprocess.DEVNULL)
        if asked.returncode:
            raise Refusal(f"gh is not logged in to {self.address.host}. {self._how_to_log_in()}")

    def query(self, text: str, **variables: str | int) -> Json:
        words = ["graphql"]
        for name, value in {"query": text, **variables}.items():
            # Text goes raw, since --field would read a file for a value that begins with @.
            words += ["--field" if isinstance(value, int) else "--raw-field", f"{name}={value}"]
        response = self._request(words)
        answer = self._json_in(response)
        errors = answer.get("errors") or []
        kinds = {error.get("type") for error in errors}
        if "RATE_LIMITED" in kinds:
            raise _rate_limit(response)
        if "NOT_FOUND" in kinds:
            raise self.not_found()
        if errors or response.status != 200:
            raise self._failure(response, (errors[0] if errors else answer).get("message"))
        data: Json = answer["data"]
        return data

    def each(self, holder: Json, listing: Listing) -> Iterator[Json]:
        """All of a list, whose first page came with its holder."""
        page = holder[listing.field]
        further = f"... on {listing.holder} {{ {listing.page('$after')} }}"
        query = f"query($id: ID!, $after: String) {{ node(id: $id) {{ {further} }} }}"
        while page:
            yield from filter(None, page["nodes"])
            if not page["pageInfo"]["hasNextPage"]:
                return
            answer = self.query(query, id=holder["id"], after=page["pageInfo"]["endCursor"])
            page = answer["node"][listing.field]

    def permission_of(self, login: str) -> str | None:
        """Such as "write" or "read". None if GitHub does not tell this login such things."""
        path = f"repos/{self.address.repository}/collaborators/{login}/permission"
        response = self._request([path])
        if response.status == 403:
            return None
        if response.status == 404:
            return "none"
        answer = self._json_in(response)
        if response.status != 200:
            raise self._failure(response, answer.get("message"))
        return str(answer["permission"])

    def log_of(self, job: int) -> bytes:
        """The end of a job's log. Empty if GitHub has none, as when it has expired."""
        path = f"repos/{self.address.repository}/actions/jobs/{job}/logs"
        response = self._request([path, *self._flags_for_a_log], only_last=MOST_LOG_BYTES)
        return response.body if response.status == 200 else b""

    def not_found(self) -> Refusal:
        address = self.address
        return Refusal(
            f"{address.host} has no issue or pull request {address.number} in "
            f"{address.repository} that your login can see. Check the URL, and `gh auth status`."
        )

    @cached_property
    def _flags_for_a_log(self) -> list[str]:
        """A newer gh refuses to print a log with colours in it, unless it is told to."""
        usage = self._run(["api", "--help"], subprocess.PIPE).stdout
        return [_ALLOW_ESCAPES] if _ALLOW_ESCAPES.encode() in usage else []

    def _request(self, words: list[str], only_last: int = 0) -> Response:
        host = self.address.host
        with tempfile.TemporaryFile() as output:
            ended = self._run(["api", "--hostname", host, "--include", *words], output)
            response = _response_in(output, only_last)
        if not response:
            errors = shortened(one_line(ended.stderr.decode(errors="replace")), 500)
            raise Refusal(f"gh got no answer from {host}. Check the network. It says: {errors}")
        if response.status == 401:
            raise Refusal(f"{host} does not accept gh's login. {self._how_to_log_in()}")
        if _is_rate_limited(response):
            raise _rate_limit(response)
        return response

    def _run(
        self, words: list[str], output: IO[bytes] | int
    ) -> "subprocess.CompletedProcess[bytes]":
        env = {name: value for name, value in os.environ.items() if name not in _DISPLAY_VARIABLES}
        try:
            return subprocess.run(
                ["gh", *words],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                env=env,
                timeout=REQUEST_SECONDS,
            )
        except subprocess.TimeoutExpired as error:
            waited = duration(REQUEST_SECONDS)
            raise Refusal(f"gh got no answer in {waited}. Check the network.") from error

    def _json_in(self, response: Response) -> Json:
        try:
            answer: Json = json.loads(response.body)
        except ValueError as error:
            raise self._failure(response, "its answer is not JSON") from error
        return answer

    def _failure(self, response: Response, message: object) -> Refusal:
        said = shortened(one_line(str(message)), 500).rstrip(".")
        return Refusal(
            f"A request to {self.address.host} failed (HTTP {response.status}): {said}. "
            "Try again, or see `gh auth status`."
        )

    def _how_to_log_in(self) -> str:
        return f"Run `gh auth login --hostname {self.address.host}`."


def _response_in(output: IO[bytes], only_last: int) -> Response | None:
    """Read what `gh api --include` has printed."""
    size = output.seek(0, os.SEEK_END)
    output.seek(0)
    status_line = output.readline().split()
    if len(status_line) < 2 or not status_line[1].isdigit():
        return None
    headers = parse_headers(output)
    if only_last:
        output.seek(max(output.tell(), size - only_last))
    return Response(int(status_line[1]), headers, output.read())


def _is_rate_limited(response: Response) -> bool:
    if response.status == 403:  # It also means that something is forbidden.
        return b"rate limit" in response.body.lower()
    return response.status == 429


def _rate_limit(response: Response) -> Refusal:
    seconds = 60.0  # What GitHub asks for where it names no time.
    if (retry_after := response.headers.get("retry-after", "")).isdigit():
        seconds = int(retry_after)
    elif response.headers.get("x-ratelimit-remaining") == "0":
        seconds = max(1, int(response.headers.get("x-ratelimit-reset", 0)) - time.time())
    return Refusal(f"GitHub's rate limit is reached. Try again in {duration(seconds)}.")
