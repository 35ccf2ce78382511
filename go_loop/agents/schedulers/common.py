"""What the schedulers share."""

import hashlib
import os
import subprocess

from go_loop.engine.errors import Refusal
from go_loop.store.home import home


def label() -> str:
    """The timer's name. It depends on GO_LOOP_HOME, so that each home has a timer of its own."""
    return "go-loop." + hashlib.sha256(bytes(home().resolve())).hexdigest()[:12]


def call(*argv: str) -> subprocess.CompletedProcess[bytes]:
    english = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, env=english)


def failure(result: subprocess.CompletedProcess[bytes]) -> Refusal:
    cause = " ".join(result.stderr.decode(errors="replace").split())
    return Refusal(
        f"The timer is unchanged: {result.args[0]} failed ({cause or f'exit {result.returncode}'})."
        " Mend that, or start agents with --no-timer and run `go-loop agent serve`."
    )
