"""Started by launch.sh with the name of an event."""

import gc
import os
import sys


def run() -> None:
    # Collecting garbage during imports, and tearing down at the end, would take much of our time.
    gc.set_threshold(100_000)
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    from go_loop.session.hook import main

    main(sys.argv[1])
    sys.stdout.flush()
    os._exit(0)


run()
