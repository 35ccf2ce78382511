"""Linux, with bubblewrap: a read-only view of the machine, with its own network and processes."""

import os
import shutil

from go_loop.checkouts.sandbox.access import Access
from go_loop.checkouts.sandbox.servers import socket_files
from go_loop.engine.errors import Refusal


def launcher(access: Access) -> list[str]:
    program = shutil.which("bwrap")
    if not program:
        raise Refusal("it is not installed")
    if access.ports:
        raise Refusal("it cannot open a single port")
    words = [program, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    words += ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--die-with-parent"]
    for path in access.paths:
        words += ["--bind", str(path), str(path)]
    # A read-only mount does not keep anyone from connecting to a socket in it.
    for path in sorted(socket_files()):
        if not access.covers(path) and not path.is_relative_to("/dev"):
            words += ["--ro-bind", os.devnull, str(path)]
    return [*words, "--"]
