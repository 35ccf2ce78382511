"""A driver in a process and a session of its own, which outlives the terminal.

It is started first and waits, so that the run is taken in its name while refusals and the banner
still reach the person's terminal.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from go_loop.engine.run import Holder
from go_loop.headless.runner import Runner
from go_loop.runs.handle import RunHandle
from go_loop.runs.lookup import holder_for
from go_loop.store.home import OWN_CLI
from go_loop.store.place import locate
from go_loop.store.records import Records
from go_loop.system.stopping import on_signals


def hand_over(root: Path, take_run: Callable[[Holder], RunHandle]) -> RunHandle:
    """Start a detached driver, and give it the run that `take_run` starts or resumes."""
    driver = subprocess.Popen(
        [*OWN_CLI, "drive"],
        cwd=root,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert driver.stdin
    with driver.stdin:  # Closed with nothing written, it tells the driver to leave.
        handle = take_run(holder_for("headless", "", driver.pid))
        driver.stdin.write(handle.id.encode())
    return handle


def drive_what_is_handed_over() -> None:
    run_id = sys.stdin.read()
    if not run_id:
        return
    handle = RunHandle.load(Records(locate(Path.cwd())), run_id)
    if handle.holder.pid == os.getpid():
        Runner(handle, on_signals()).to_the_end()
