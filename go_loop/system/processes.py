"""Child processes whose whole tree can be ended, even if we are killed first.

Descendants are found by a mark in their environment, which survives `setsid` and orphaning.
Run as a script, this file ends the processes that carry the given mark.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

GRACE_SECONDS = 1.0  # Claude Code kills a hook 1.5 s after asking it to stop.


def start_time(pid: int) -> float | None:
    """When a live process began, counted from boot so that setting the clock changes nothing."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            return process.create_time() - psutil.boot_time()
    return None


def marked(mark: str) -> list[psutil.Process]:
    """Oldest first: an agent that saw its tool die before its own signal would make a next move."""
    found: set[psutil.Process] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if mark in process.environ() and process not in found:
                found.update([process, *process.children(recursive=True)])
    others = (process for process in found if process.pid != os.getpid())
    return sorted(others, key=lambda process: (start_time(process.pid) or 0, process.pid))


def end_marked(mark: str) -> None:
    """Ask, then kill, and look again in case one of them forked meanwhile."""
    for signum in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
        processes = marked(mark)
        if not processes:
            return
        for process in processes:
            with suppress(psutil.Error):
                process.send_signal(signum)
        _wait_until_gone(processes)


def _wait_until_gone(processes: list[psutil.Process]) -> None:
    # psutil.wait_procs would wait for zombies, which nobody reaps in a container.
    deadline = time.monotonic() + GRACE_SECONDS
    while time.monotonic() < deadline and any(start_time(p.pid) is not None for p in processes):
        time.sleep(0.01)


def own_mark() -> str:
    """For what may outlive a child of ours, but not our death."""
    return f"GO_LOOP_UNDER_{os.getpid()}"


@contextmanager
def watchdog(mark: str, patience: float = 0) -> Iterator[None]:
    """End the marked processes if we die in this block: its pipe then closes with no line."""
    script = f'read -r _ || {{ sleep {patience}; exec "$@"; }}'
    process = subprocess.Popen(
        ["/bin/sh", "-c", script, "sh", sys.executable, "-I", __file__, mark],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield
    finally:
        process.communicate(b"\n")


@contextmanager
def supervised(
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    stdin: IO[bytes] | int,
    stdout: IO[bytes],
    stderr: IO[bytes],
    patience: float = 0,
    keep_daemons: bool = False,
) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a child, and end its tree on the way out.

    It first gets `patience` seconds to finish by itself.
    With `keep_daemons`, what a child that exited by itself left running stays.
    """
    mark, child = f"GO_LOOP_CHILD_{os.urandom(8).hex()}", None
    with watchdog(mark, patience):
        try:
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env={**env, mark: "1"},
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
            yield child
        finally:
            if child is not None:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(patience)
            if child is None or child.poll() is None or not keep_daemons:
                end_marked(mark)
                if child is not None:
                    with suppress(OSError):  # for those that cleared their environment
                        os.killpg(child.pid, signal.SIGKILL)
                    child.wait()


if __name__ == "__main__":
    end_marked(sys.argv[1])
