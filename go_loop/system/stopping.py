"""Asking whatever waits on a child process or the clock to give up."""

import signal
import time
from collections.abc import Callable

from go_loop.engine.errors import Interrupted

Stop = Callable[[], bool]  # Polled while we wait. It only answers, and changes nothing.
POLL_SECONDS = 0.2
_signals: list[int] = []


def never() -> bool:
    return False


def wait(seconds: float, stop: Stop) -> None:
    """Sleep by the wall clock, which goes on while a laptop is shut."""
    until = time.time() + seconds
    while not stop():
        if time.time() >= until:
            return
        time.sleep(min(POLL_SECONDS, seconds))
    raise Interrupted


def on_signals() -> Stop:
    """Turn Ctrl-C, SIGTERM and a hangup into a request to stop."""
    signums = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup has it ignored
        signums.append(signal.SIGHUP)
    for signum in signums:
        signal.signal(signum, lambda number, _: _signals.append(number))
    return was_signalled


def was_signalled() -> bool:
    return bool(_signals)
