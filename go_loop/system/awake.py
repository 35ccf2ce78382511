"""Keeping a Mac awake, and noticing when the process was suspended anyway."""

import os
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from go_loop.store import clock


@contextmanager
def staying_awake() -> Iterator[None]:
    over = threading.Event()

    def keep_watch() -> None:
        while not over.wait(0.5):
            clock.look()

    clock.watch(True)
    threading.Thread(target=keep_watch, daemon=True).start()
    program = shutil.which("caffeinate")
    helper = program and subprocess.Popen([program, "-i", "-w", str(os.getpid())])
    try:
        yield
    finally:
        over.set()
        clock.watch(False)
        if helper:
            helper.terminate()
            helper.wait()
