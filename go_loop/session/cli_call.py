"""Running the `go-loop` command for a slash command that the person typed."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.store.home import OWN_CLI


def call_cli(words: list[str], folder: Path, env: Mapping[str, str] = os.environ) -> str:
    argv = [*OWN_CLI, *words]
    result = subprocess.run(
        argv, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True
    )
    output = (result.stdout + result.stderr).decode(errors="replace").strip()
    if result.returncode:
        raise Refusal(output.removeprefix("go-loop: "))
    return output
