"""Timing a hook in turn with the unit, so that the machine's mood cancels out."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.hooks import COMMANDS, Session
from tests.support.sandbox import Sandbox

UNIT = [sys.executable, "-I", "-S", "-c", "pass"]
ENDLESS = "--max-iterations 99999 --stuck-after 0"
# A child starts with its parent's peak memory, so a small process has to do the asking.
_PEAK = (
    "import os, sys; pid = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]);"
    "print(os.wait4(pid, 0)[2].ru_maxrss, file=sys.stderr)"
)


@contextmanager
def scratch() -> Iterator[Session]:
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(Path(folder).resolve())
        box.commit()
        yield Session(box)


def _run(session: Session, argv: list[str], event: str) -> subprocess.CompletedProcess[bytes]:
    payload = session.payload(event, last_assistant_message="Working.", tool_name="Read")
    return subprocess.run(
        argv,
        input=json.dumps(payload).encode(),
        cwd=session.cwd,
        env=session.box.env | session.env,
        capture_output=True,
        check=True,
    )


def row(
    label: str,
    session: Session,
    event: str,
    expected: str,
    rounds: int,
    prepare: Callable[[int], object] = lambda _: None,
) -> None:
    """Print the median of the ratios. `expected` must be in each answer; empty means silence."""
    hook, ratios, times = ["/bin/sh", "-c", COMMANDS[event]], [], []
    for number in range(rounds + 1):
        prepare(number)
        start = time.perf_counter()
        _run(session, UNIT, event)
        middle = time.perf_counter()
        answer = _run(session, hook, event).stdout.decode()
        times.append(time.perf_counter() - middle)
        ratios.append(times[-1] / (middle - start))
        assert expected in answer if expected else not answer, answer
    prepare(rounds + 1)
    peak = int(_run(session, [*UNIT[:-1], _PEAK, *hook], event).stderr)
    megabytes = peak / (1024**2 if sys.platform == "darwin" else 1024)
    ratio, seconds = statistics.median(ratios[1:]), statistics.median(times[1:])
    print(f"{label:<52}{ratio:8.2f} units{seconds * 1000:8.1f} ms{megabytes:6.0f} MB", flush=True)
