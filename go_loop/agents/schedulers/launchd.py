"""A launchd agent, for macOS."""

import os
import plistlib
from pathlib import Path

from go_loop.agents.schedulers.common import call, failure, label
from go_loop.store.files import write_atomic

PROGRAM = "launchctl"


def _plist() -> Path:
    return Path.home() / "Library/LaunchAgents" / f"{label()}.plist"


def add(script: Path) -> None:
    # launchd never starts a job that still runs, so the tick goes to the background: one long
    # tick must not hold up other agents, nor be ended when the job is unloaded.
    job = {
        "Label": label(),
        "ProgramArguments": ["/bin/sh", "-c", '/bin/sh "$0" &', str(script)],
        "StartInterval": 60,
        "AbandonProcessGroup": True,
        "ProcessType": "Interactive",  # macOS throttles the CPU and disk of every other type.
    }
    domain = f"gui/{os.getuid()}"
    is_loaded = is_set() and not call(PROGRAM, "print", f"{domain}/{label()}").returncode
    write_atomic(_plist(), plistlib.dumps(job), 0o644)
    if is_loaded:
        return  # It gets any change at the next login. A reload that failed would stop all ticks.
    if (loaded := call(PROGRAM, "bootstrap", domain, str(_plist()))).returncode:
        _plist().unlink()
        raise failure(loaded)


def remove() -> None:
    if is_set():
        _plist().unlink()
        call(PROGRAM, "bootout", f"gui/{os.getuid()}/{label()}")


def is_set() -> bool:
    return _plist().exists()
