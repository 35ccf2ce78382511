"""One marked line in the user's crontab."""

import io
import os
import re
import shlex
import tempfile
from pathlib import Path

from go_loop.agents.schedulers.common import call, failure, label
from go_loop.engine.errors import Refusal
from go_loop.store.files import locked

PROGRAM = "crontab"
# What `crontab -l` says when there is no table yet. The second wording is BusyBox's.
_NO_TABLE = re.compile(rb"no crontab|can't open .*: No such file")


def add(script: Path) -> None:
    _set_cron_line(_cron_line(str(script)))


def remove() -> None:
    _set_cron_line(b"")


def is_set() -> bool:
    return any(map(_is_ours, call(PROGRAM, "-l").stdout.split(b"\n")))


def _cron_line(script: str) -> bytes:
    if "\n" in script:
        raise Refusal("cron cannot call a path with a line break in it. Change GO_LOOP_HOME.")
    # cron takes a bare % for a line break, and crons differ on whether the backslash that escapes
    # it reaches the shell. Outside the quotes, both readings give the same path.
    quoted = "\\%".join(shlex.quote(part) for part in script.split("%"))
    return os.fsencode(f"* * * * * /bin/sh {quoted} # {label()}\n")


def _is_ours(line: bytes) -> bool:
    return line.rstrip().endswith(f" # {label()}".encode()) and not line.startswith(b"#")


def _set_cron_line(wanted: bytes) -> None:
    # A user has one crontab, so every GO_LOOP_HOME has to take the same lock.
    with locked(Path.home() / ".cache/go-loop/crontab.lock"):
        listed = call(PROGRAM, "-l")
        if listed.returncode and not _NO_TABLE.search(listed.stderr):
            raise failure(listed)
        lines = io.BytesIO(listed.stdout).readlines()
        if [line for line in lines if _is_ours(line)] == ([wanted] if wanted else []):
            return
        others = [line for line in lines if not _is_ours(line)]
        # Our line goes last. If the last line has no line break, ours goes before it.
        others.insert(sum(line.endswith(b"\n") for line in others), wanted)
        with tempfile.NamedTemporaryFile() as table:
            table.write(b"".join(others))
            table.flush()
            if (written := call(PROGRAM, table.name)).returncode:
                raise failure(written)
