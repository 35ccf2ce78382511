"""Git for the snapshot, which every re-feed takes.

GitPython takes longer to import than the whole hook takes to run, and `subprocess` would add a
tenth to it. So this one place starts git by hand.
"""

import os
import select
import signal
import time
from contextlib import suppress
from pathlib import Path

from go_loop.engine.errors import Interrupted, Refusal
from go_loop.git.command_line import command_line
from go_loop.system.stopping import POLL_SECONDS, Stop, was_signalled

STATUS_SECONDS = 300
# How long git may go on after a cancel, since a cancel still has to look at the tree.
PATIENCE_SECONDS = 2


def quick_git(tree: Path, *words: str, stop: Stop = was_signalled) -> list[str]:
    """The rows of the output. `git status` may run the person's filters, so it can be stopped."""
    out, their_out = os.pipe()
    err, their_err = os.pipe()
    streams = [
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_DUP2, their_out, 1),
        (os.POSIX_SPAWN_DUP2, their_err, 2),
    ]
    argv = command_line("-C", str(tree), "--no-optional-locks", *words)
    # It gets a process group and not a session, since conda's Python cannot spawn with setsid.
    pid = os.posix_spawnp(argv[0], argv, os.environ, file_actions=streams, setpgroup=0)
    os.close(their_out)
    os.close(their_err)
    try:
        output, errors = _read_to_the_end([out, err], stop)
    except (Interrupted, Refusal):
        with suppress(OSError):  # macOS refuses a group that has only zombies left.
            os.killpg(pid, signal.SIGKILL)
        raise
    finally:
        os.close(out)
        os.close(err)
        has_failed = os.waitpid(pid, 0)[1]
    if has_failed:
        raise Refusal(f"git {words[0]} failed in {tree}: {errors.strip()}")
    return [row for row in output.split("\0") if row]


def _read_to_the_end(pipes: list[int], stop: Stop) -> list[str]:
    received = {pipe: bytearray() for pipe in pipes}
    began = time.monotonic()
    while pipes:
        for pipe in select.select(pipes, [], [], POLL_SECONDS)[0]:
            if chunk := os.read(pipe, 1 << 20):
                received[pipe] += chunk
            else:
                pipes.remove(pipe)
        if time.monotonic() - began > PATIENCE_SECONDS and stop():
            raise Interrupted
        if time.monotonic() - began > STATUS_SECONDS:
            raise Refusal("`git status` hangs. Check git's filters.")
    return [os.fsdecode(bytes(data)) for data in received.values()]
