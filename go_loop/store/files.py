"""Reading and writing files so that neither a crash nor a second process leaves half a file."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

FORMAT_VERSION = 1  # of everything that go-loop stores


def write_atomic(
    path: Path, content: str | bytes, mode: int | None = None, durable: bool = True
) -> None:
    """Replace a file whole or not at all, keeping its permissions and any symlink to it."""
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.go-loop-draft")
    if mode is None and path.exists():
        mode = path.stat().st_mode & 0o7777
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT, mode or 0o666), "wb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            if durable:  # through a power cut too
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def append_line(path: Path, line: str) -> None:
    """Append on a line of its own, even after a half-written one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab+") as file:
        torn = file.tell() > 0 and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n"
        file.write((f"\n{line}\n" if torn else f"{line}\n").encode(errors="replace"))


def json_lines(data: bytes) -> Iterator[dict[str, object]]:
    """The JSON objects among these lines. Anything else is passed over."""
    for line in data.splitlines():
        with suppress(ValueError, RecursionError):
            if isinstance(row := json.loads(line), dict):
                yield row


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[bool]:
    """Hold an exclusive lock, and yield whether we got it. The kernel frees it if we die."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            held = True
        except BlockingIOError:
            held = False
        yield held


def timestamp(moment: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


def dated_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"


def stamp(path: Path | str) -> str:
    """A value that changes when the file does, without reading the file."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
