"""Giving a text to another program, such as an agent, and collecting its reply."""

import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from go_loop.store.files import write_atomic
from go_loop.system.processes import AGENT_GRACE_SECONDS
from go_loop.system.shell import tail
from go_loop.system.stopping import POLL_SECONDS, Stop, never
from go_loop.system.supervision import supervised

MAX_REPLY_BYTES = 1_000_000
MAX_LINE_BYTES = 10_000_000
# A child `claude` that inherits these variables would act as part of the parent session.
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
    effort: str = ""
    usd: float = math.inf
    env: dict[str, str] = field(default_factory=dict)
    run_tag: str = ""  # The environment variable by which a cancel finds the process.
    keep_daemons: bool = False
    on_tool: Callable[[object, object, int], None] = lambda name, arguments, tokens: None


@dataclass
class Reply:
    exit_status: int | None  # None if we ended it.
    output: str
    errors: str

    def failure(self, text: str) -> str:
        return f"exit status {self.exit_status}: {text.strip()[-500:] or 'no output'}"


def inherited_environment() -> dict[str, str]:
    return {key: value for key, value in os.environ.items() if not key.startswith(_OF_THE_SESSION)}


def run_with_input(
    argv: Sequence[str],
    job: Job,
    on_line: Callable[[bytes], None] | None = None,
    has_finished: Callable[[], bool] = never,
) -> Reply:
    """All three streams are files named after `job.logs`, so no pipe can fill up or stay open."""
    given, out, err = (Path(f"{job.logs}.{part}") for part in ("in", "out", "err"))
    for path, content in ((given, job.prompt), (out, ""), (err, "")):
        write_atomic(path, content, 0o600)
    deadline = time.monotonic() + job.timeout
    env = inherited_environment() | job.env
    if job.run_tag:
        env[job.run_tag] = "1"
    with (
        supervised(
            argv,
            job.folder,
            env,
            (given, out, err),
            0,
            AGENT_GRACE_SECONDS,
            job.keep_daemons,
            job.run_tag,
        ) as child,
        open(out, "rb") as follower,
    ):
        status, pending = None, b""
        while status is None and time.monotonic() < deadline and not job.stop():
            status = child.wait(POLL_SECONDS)
            pending = _follow(follower, pending, on_line) if on_line else b""
            if status is None and has_finished():
                if not job.keep_daemons:
                    break
                child.kill()  # After SIGTERM, Claude Code would end its background commands.
        if on_line:
            on_line(pending)
        follower.seek(max(0, out.stat().st_size - MAX_REPLY_BYTES))
        return Reply(status, follower.read(MAX_REPLY_BYTES).decode(errors="replace"), tail(err))


def _follow(file: IO[bytes], pending: bytes, on_line: Callable[[bytes], None]) -> bytes:
    """Pass on the lines that are there by now, and return the start of an unfinished one."""
    size = os.fstat(file.fileno()).st_size
    while file.tell() < size:
        pending += file.readline(MAX_LINE_BYTES)
        if pending.endswith(b"\n") or len(pending) >= MAX_LINE_BYTES:
            on_line(pending)
            pending = b""
    return pending
