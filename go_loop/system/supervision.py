"""Starting a child under a keeper, with its output in logs of a bounded size."""

import marshal
import os
import select
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, NamedTuple

from go_loop.system import processes
from go_loop.system.keeper import KILL_COMMAND_ONLY, LET_GO, RECEIVED

MOST_OUTPUT_BYTES = 1_000_000_000  # A child that writes more is ended.
MOST_LOG_BYTES = 20_000_000  # Of a longer log, the middle is dropped.


class KeeperProcess(NamedTuple):
    process: "subprocess.Popen[bytes]"
    channel: socket.socket

    def takes(self, order: bytes, descriptors: list[int]) -> bool:
        """False if it has died. macOS can lose a descriptor that we close before the answer."""
        with suppress(ConnectionError):
            socket.send_fds(self.channel, [b"."], descriptors)
            self.channel.sendall(order)
            return self.channel.recv(1) == RECEIVED
        return False


_idle_keepers = SimpleQueue[KeeperProcess]()
_keepers_of_daemons: list[IO[bytes]] = []


@dataclass
class Child:
    control: IO[bytes]
    report: IO[bytes]
    logs: set[Path]
    exit_status: int | None = None

    def wait(self, seconds: float) -> int | None:
        """The exit status, or None if it still runs."""
        if self.exit_status is None and select.select([self.report], [], [], seconds)[0]:
            self.exit_status = int(self.report.read(16) or 127)  # Nothing comes if it cannot start.
        elif any(log.stat().st_size > MOST_OUTPUT_BYTES for log in self.logs):
            self.kill()
        return self.exit_status

    def kill(self) -> None:
        """Kill only the command itself, so that it has no chance to end its daemons."""
        with suppress(BrokenPipeError):
            self.control.write(KILL_COMMAND_ONLY)


@contextmanager
def supervised(
    argv: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    streams: tuple[Path, Path, Path],
    patience: float = 0,
    grace: float = processes.GRACE_SECONDS,
    keep_daemons: bool = False,
    run_tag: str = "",
) -> Iterator[Child]:
    """Start a child, and end it with all its descendants on the way out.

    It gets `patience` seconds to finish by itself, and then `grace` seconds after SIGTERM.
    With `keep_daemons`, what it leaves running stays as long as go-loop does.
    """
    (their_control, control), (report, their_report) = os.pipe(), os.pipe()
    child = Child(os.fdopen(control, "wb", 0), os.fdopen(report, "rb", 0), set(streams[1:]))
    given, out, err = streams
    with open(given, "rb") as stdin, open(out, "ab") as stdout, open(err, "ab") as stderr:
        files = [stdin.fileno(), stdout.fileno(), stderr.fileno()]
        order = str(folder.absolute()), dict(env), list(argv), patience, grace, keep_daemons
        keeper = _hand_over(marshal.dumps(order), [their_control, their_report, *files], run_tag)
    os.close(their_control)
    os.close(their_report)
    is_reusable = not (run_tag or keep_daemons)
    if not is_reusable:
        keeper.channel.close()
    try:
        yield child
    finally:
        if keep_daemons and child.exit_status is not None:
            _keepers_of_daemons.append(child.control)
        else:
            child.control.close()
            child.report.read()  # The keeper closes its end when nothing is left.
            if is_reusable:
                _idle_keepers.put(keeper)
            else:
                keeper.process.wait()
        child.report.close()
        for log in child.logs:
            _cap(log)


def _hand_over(order: bytes, descriptors: list[int], run_tag: str) -> KeeperProcess:
    """Give a command with its pipes and streams to an idle keeper, or else to a new one.

    Starting a keeper takes longer than most git commands do. An agent's keeper is always new,
    since a cancel finds it by the `run_tag` on its command line.
    """
    with suppress(Empty):
        if not run_tag and (keeper := _idle_keepers.get_nowait()).takes(order, descriptors):
            return keeper
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-IS", processes.KEEPER, str(theirs.fileno()), run_tag],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=descriptors[-1],
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
    keeper = KeeperProcess(process, ours)
    keeper.takes(order, descriptors)  # If it cannot, the command fails, and its log says why.
    return keeper


def let_daemons_go() -> None:
    """Let the daemons outlive go-loop. Otherwise they are ended when it exits, as after a crash."""
    while _keepers_of_daemons:
        with suppress(BrokenPipeError), _keepers_of_daemons.pop() as control:
            control.write(LET_GO)


def _cap(log: Path) -> None:
    half = MOST_LOG_BYTES // 2
    with suppress(FileNotFoundError), open(log, "rb+") as file:
        if (size := file.seek(0, os.SEEK_END)) > MOST_LOG_BYTES:
            file.seek(size - half)
            end = file.read(half).partition(b"\n")[2]
            file.seek(half)
            file.write(b"\n[go-loop left out the middle of this log]\n" + end)
            file.truncate()
