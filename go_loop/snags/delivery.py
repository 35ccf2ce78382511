"""Sending a notice to the person's webhooks, each in its format."""

import atexit
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from go_loop.engine.run import Run
from go_loop.snags.notices import Notice, ending_notice
from go_loop.snags.routing import Webhook, read_routes

SECONDS_AT_EXIT = 3


def request_for(webhook: Webhook, notice: Notice) -> dict[str, Any]:
    """The arguments of `webhook.post`."""
    headers = {"Content-Type": "application/json"}
    if webhook.format == "ntfy":
        headers = {"Content-Type": "text/plain; charset=utf-8", "Title": "go-loop"}
        body = notice.text
    elif webhook.format == "discord":
        headers["User-Agent"] = "go-loop"  # Discord turns Python's own away.
        escaped = re.sub(r"[\\*_~`|<>\[\]]", r"\\\g<0>", notice.text)
        body = json.dumps({"content": escaped, "allowed_mentions": {"parse": []}})
    elif webhook.format == "slack":
        escaped = notice.text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        body = json.dumps({"text": escaped})
    else:
        fields = {"version": 1, "event": notice.event, **notice.fields, "summary": notice.text}
        body = json.dumps(fields)
    return {"url": webhook.url, "body": body, "headers": headers}


def send(notice: Notice, run_folder: Path) -> list[subprocess.Popen[bytes]]:
    """Each webhook gets it from a process of its own, so that nothing has to wait."""
    senders = []
    for webhook in read_routes()[1]:
        if notice.event in webhook.events and webhook.takes(notice.project, notice.kind):
            senders.append(_start_sender(request_for(webhook, notice), run_folder / "webhook.log"))
    return senders


def send_ending(run: Run, run_folder: Path) -> None:
    senders = send(ending_notice(run), run_folder)
    # `go-loop run` is about to exit, and a container or a CI job would end the senders with it.
    if run.holder.pid == os.getpid():
        atexit.register(_wait_briefly, senders)


def _start_sender(request: dict[str, Any], log: Path) -> subprocess.Popen[bytes]:
    argv = [sys.executable, "-I", str(Path(__file__).with_name("webhook.py"))]
    # The request goes on standard input, since a webhook's address is a secret and argv is public.
    with open(log, "ab") as errors, tempfile.TemporaryFile() as given:
        given.write(json.dumps(request).encode())
        given.seek(0)
        return subprocess.Popen(
            argv, stdin=given, stdout=errors, stderr=errors, start_new_session=True
        )


def _wait_briefly(senders: list[subprocess.Popen[bytes]]) -> None:
    deadline = time.monotonic() + SECONDS_AT_EXIT
    with suppress(subprocess.TimeoutExpired):
        for sender in senders:
            sender.wait(deadline - time.monotonic())
