"""Giving a text to another program, such as an agent, and collecting its reply."""

import math
import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from go_loop.store.files import write_atomic
from go_loop.system.processes import supervised
from go_loop.system.shell import tail
from go_loop.system.stopping import POLL_SECONDS, Stop, never

MAX_REPLY_BYTES = 1_000_000
# A child `claude` that inherits these takes itself for a part of the session that started us.
_OF_THE_SESSION = (
    "CLAUDECODE",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_ENV_FILE",
    "CLAUDE_EFFORT",
    "CLAUDE_PLUGIN_",
    "CLAUDE_CODE_SESSION_",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_SSE_PORT",
)


@dataclass
class Job:
    """One start of such a program."""

    prompt: str
    folder: Path
    logs: Path
    timeout: float
    stop: Stop
    model: str = ""
    usd: float = math.inf
    env: dict[str, str] = field(default_factory=dict)
    keep_daemons: bool = False
    on_tool: Callable[[object, object, int], None] = lambda name, arguments, tokens: None


@dataclass
class Reply:
    exit_status: int | None  # None if we ended it.
    output: str
    errors: str

    def failure(self, text: str) -> str:
        return f"exit status {self.exit_status}: {text.strip()[-500:] or 'no output'}"


def run_with_input(
    argv: Sequence[str],
    job: Job,
    on_line: Callable[[bytes], None] = lambda _: None,
    has_finished: Callable[[], bool] = never,
) -> Reply:
    """All three streams are files named after `job.logs`, so no pipe can fill up or stay open."""
    given, out, err = (Path(f"{job.logs}.{part}") for part in ("in", "out", "err"))
    for path, content in ((given, job.prompt), (out, ""), (err, "")):
        write_atomic(path, content, 0o600)
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(_OF_THE_SESSION)}
    deadline, pending = time.monotonic() + job.timeout, b""
    with (
        open(given, "rb") as stdin,
        open(out, "ab") as stdout,
        open(err, "ab") as stderr,
        open(out, "rb") as follower,
        supervised(
            argv,
            job.folder,
            inherited | job.env,
            stdin,
            stdout,
            stderr,
            keep_daemons=job.keep_daemons,
        ) as child,
    ):
        status = None
        while status is None and time.monotonic() < deadline and not job.stop():
            with suppress(subprocess.TimeoutExpired):
                status = child.wait(POLL_SECONDS)
            *lines, pending = (pending + follower.read()).split(b"\n")
            for line in lines:
                on_line(line)
            if status is None and has_finished():
                os.killpg(child.pid, signal.SIGKILL)  # On SIGTERM it ends its daemons too.
                status = child.wait()
        on_line(pending)
        follower.seek(max(0, follower.tell() - MAX_REPLY_BYTES))
        return Reply(status, follower.read().decode(errors="replace"), tail(err))
