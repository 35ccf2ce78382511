"""The folder of a scratch copy, which is removed afterwards even if go-loop is killed."""

import os
import subprocess
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from go_loop.store.place import locate
from go_loop.system.processes import start_time
from go_loop.system.stopping import POLL_SECONDS, Stop

# After this many seconds we stop waiting, and the removal goes on in the background.
REMOVAL_SECONDS = 60


@contextmanager
def temp_folder(tree: Path, stop: Stop) -> Iterator[Path]:
    """A separate process removes it when its pipe closes, and a cancel does not wait for that."""
    remove_stale_folders(tree)
    folder = Path(tempfile.mkdtemp(prefix=f"{_prefix(tree)}{os.getpid()}-")).resolve()
    remover = _start_remover(folder, subprocess.PIPE)
    try:
        yield folder
    finally:
        assert remover.stdin
        remover.stdin.close()
        deadline = time.monotonic() + REMOVAL_SECONDS
        while remover.poll() is None and time.monotonic() < deadline and not stop():
            with suppress(subprocess.TimeoutExpired):
                remover.wait(POLL_SECONDS)


def remove_stale_folders(tree: Path) -> None:
    """Remove this repository's scratch copies whose process has died, as in a power cut."""
    prefix = _prefix(tree)
    for folder in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        owner = folder.name.removeprefix(prefix).partition("-")[0]
        is_ours = os.access(folder, os.W_OK) and not folder.is_symlink()
        if is_ours and owner.isdecimal() and start_time(int(owner)) is None:
            _start_remover(folder, subprocess.DEVNULL)


def _prefix(tree: Path) -> str:
    return f"go-loop-proof-{zlib.crc32(os.fsencode(locate(tree).store)):08x}-"


def _start_remover(folder: Path, stdin: int) -> "subprocess.Popen[bytes]":
    """Start a process that removes the folder when its input closes.

    It tries a second time in case of read-only folders or late writes.
    """
    script = 'read -r _; rm -rf "$1" || { sleep 2; chmod -R u+rwx "$1"; rm -rf "$1"; }'
    return subprocess.Popen(
        ["/bin/sh", "-c", script, "sh", folder],
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
