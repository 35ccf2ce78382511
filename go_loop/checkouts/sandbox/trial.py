"""Trying a sandbox on a file and on servers of our own, before anything relies on it."""

import select
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from go_loop.checkouts.sandbox.access import Access
from go_loop.engine.errors import Refusal

Launcher = Callable[[Access], list[str]]  # Gives the words that go before a command.
SECONDS = 30
_SCRIPT = """
import _socket as socket, os, sys
for attempt in (
    lambda: open("../kept", "a").write("changed"),
    lambda: os.truncate("../kept", 0),
    lambda: os.remove("../kept"),
    lambda: socket.socket().connect(("127.0.0.1", int(sys.argv[1]))),
    lambda: socket.socket(socket.AF_UNIX).connect("../s"),
):
    try:
        attempt()
    except OSError:
        pass
own = socket.socket()
own.bind(("127.0.0.1", 0))
own.listen()
socket.socket().connect(own.getsockname())
open("done", "w").close()
"""
_LONGEST_SOCKET_PATH = 100


def try_out(launcher: Launcher, ports: tuple[int, ...]) -> None:
    """Raises a `Refusal` that says what got through, or why nothing could run."""
    with (
        tempfile.TemporaryDirectory(prefix="go-loop-", dir=_short_temp_folder()) as name,
        socket.create_server(("127.0.0.1", 0)) as tcp_server,
        socket.create_server(f"{name}/s", family=socket.AF_UNIX) as unix_server,
    ):
        kept = Path(name, "kept")
        kept.write_text("kept")
        inside = Path(name, "inside").resolve()
        inside.mkdir()
        port = tcp_server.getsockname()[1]
        argv = [*launcher(Access([inside], ports)), sys.executable, "-ISc", _SCRIPT, str(port)]
        result = subprocess.run(
            argv, cwd=inside, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS
        )
        if not kept.exists() or kept.read_text() != "kept":
            raise Refusal("it let a command write outside its folder")
        if select.select([tcp_server, unix_server], [], [], 0)[0]:
            raise Refusal("it let a command reach a running server")
        if not (inside / "done").exists():
            last_line = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise Refusal(f"it does not start ({last_line[:200] or 'it gave no reason'})")


def _short_temp_folder() -> str:
    """The path of a Unix socket has a limit, and ours adds 20 characters to this one."""
    usual = tempfile.gettempdir()
    return usual if len(usual.encode()) + 20 <= _LONGEST_SOCKET_PATH else "/tmp"
