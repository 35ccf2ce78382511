"""Running a check command: with a deadline, no input, and nothing left behind."""

import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from go_loop.engine.errors import Interrupted
from go_loop.engine.evidence import Check
from go_loop.system.stopping import POLL_SECONDS, Stop, never
from go_loop.system.supervision import supervised

TAIL_BYTES = 3000
PIECE_BYTES = 1_000_000
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f]")


class Shell:
    """Runs the checks of one claim, which share one deadline and one folder of logs."""

    def __init__(
        self,
        logs: Path,
        timeout: float,
        stop: Stop = never,
        on_start: Callable[[str], None] = lambda name: None,
        patience: float = 0,
        env: Mapping[str, str] | None = None,
        launcher: Sequence[str] = (),
        temp: Path | None = None,
    ) -> None:
        """A `launcher`, such as a sandbox, starts each command. Commands can write in `temp`."""
        self.launcher = launcher
        self.temp = temp or logs
        self.logs, self.stop, self.on_start, self._patience = logs, stop, on_start, patience
        self.env = {**os.environ, "CI": "true", **(env or {})}
        self._deadline = time.monotonic() + timeout

    def seconds_left(self) -> float:
        """Time to the deadline. Whoever waits calls this often: it raises on a cancel."""
        if self.stop():
            raise Interrupted
        return self._deadline - time.monotonic()

    def run(
        self,
        command: str,
        folder: Path,
        env: Mapping[str, str] | None = None,
        name: str = "",
        read_output: Callable[[bytes], None] | None = None,
    ) -> Check:
        """`read_output` gets all the output, in pieces, before a long log loses its middle."""
        name = name or command
        self.on_start(name)
        if not folder.is_dir():
            return Check(name, passed=False, output=f"The folder {folder} is missing.")
        self.logs.mkdir(parents=True, exist_ok=True)
        log = self.logs / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}.log"
        began = time.monotonic()
        argv = [*self.launcher, "/bin/sh", "-c", command]
        env = {**self.env, **(env or {})}
        with supervised(argv, folder, env, (Path(os.devnull), log, log), self._patience) as child:
            status = None
            while status is None and (left := self.seconds_left()) > 0:
                status = child.wait(min(POLL_SECONDS, left))
            seconds = round(time.monotonic() - began, 2)
            if read_output:
                for piece in pieces(log):
                    self.seconds_left()  # This takes a while, and must not delay a cancel.
                    read_output(piece)
        self.seconds_left()  # whoever stopped us may have killed the command first
        return Check(name, status == 0, status, seconds, tail(log), str(log), status is None)


def plain(output: bytes) -> str:
    """Without terminal codes."""
    return _ESCAPES.sub("", output.decode(errors="replace"))


def pieces(log: Path) -> Iterator[bytes]:
    """What the log holds now. Each piece ends with a line, unless that line is very long."""
    with open(log, "rb") as file:
        size = log.stat().st_size
        while file.tell() < size and (piece := file.read(PIECE_BYTES)):
            yield piece + file.readline(PIECE_BYTES)


def tail(log: Path) -> str:
    """The end of a log of any size, from the start of a line."""
    with open(log, "rb") as file:
        start = file.seek(max(0, log.stat().st_size - TAIL_BYTES))
        text = plain(file.read()).rstrip()
    return text.split("\n", 1)[-1] if start else text
