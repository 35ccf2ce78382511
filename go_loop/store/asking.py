"""The sign that a start waits for a model. With no run to end, a cancel removes this."""

import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.store.files import locked, stamp
from go_loop.store.place import Place

CANCELLED = "The start was cancelled while it waited for the plan's outline. No run was begun."


def _sign(place: Place) -> Path:
    return place.store / f"asking-{zlib.crc32(os.fsencode(place.root)):08x}"


@contextmanager
def asking(place: Place) -> Iterator[Callable[[], bool]]:
    """Yields a function that says whether the start has been cancelled."""
    sign = _sign(place)
    with locked(sign, wait=False) as is_ours:
        if not is_ours:
            raise Refusal("another start here is asking for one. Wait, or run `go-loop cancel`.")
        ours = stamp(sign)
        try:
            yield lambda: stamp(sign) != ours
        finally:
            if stamp(sign) == ours:
                sign.unlink(missing_ok=True)


def cancel_asking(place: Place) -> bool:
    """Whether a start was waiting. One that was killed has left its sign, but holds no lock."""
    sign = _sign(place)
    if not sign.exists():
        return False
    with locked(sign, wait=False) as is_left_over:
        sign.unlink(missing_ok=True)
    return not is_left_over
