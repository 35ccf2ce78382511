"""Telling working time from time in which the machine slept or the clock was set.

The monotonic clock stands still during sleep. It goes on while a process is merely stopped, as
by Ctrl-Z, so a runner also looks at it twice a second and notes any long gap.
"""

import time

SHORTEST_GAP = 3.0
_last_look: list[float] = []  # Empty while nobody watches.
_gaps: dict[float, float] = {}  # From and to, by the monotonic clock.


def watch(on: bool) -> None:
    _last_look[:] = [time.monotonic()] if on else []


def look() -> None:
    now = time.monotonic()
    for last in _last_look[:]:
        if now - last > SHORTEST_GAP:
            _gaps[last] = now
        _last_look[:] = [now]


def time_not_worked(wall: float, monotonic: float) -> float:
    """The seconds not worked since the clocks had these readings.

    It is negative if the wall clock has been set back.
    """
    look()
    awake = time.monotonic() - monotonic
    stopped = sum(end - start for start, end in _gaps.copy().items() if start >= monotonic - 1)
    lost = time.time() - wall - max(0, awake - stopped)
    return lost if abs(lost) > SHORTEST_GAP else 0
