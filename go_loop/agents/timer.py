"""The system's timer, which runs `agent tick` every minute: cron, or launchd on macOS."""

import hashlib
import os
import shlex
import shutil
import sys
from pathlib import Path
from types import ModuleType

import psutil

from go_loop.agents.schedulers import cron, launchd
from go_loop.store.files import locked, write_atomic
from go_loop.store.home import PACKAGE, home

LOG_LIMIT = 1_000_000  # bytes
_CRON_DAEMONS = {"cron", "crond", "cronie", "fcron", "dcron"}
_SCRIPT = """\
#!/bin/sh
# Written by go-loop, and run by the system's timer every minute.
{exports}
log={log}
if [ -f "$log" ] && [ $(($(wc -c <"$log"))) -gt {limit} ]; then mv -f "$log" "$log.1"; fi
exec {command} >>"$log" 2>&1 </dev/null
"""


def install() -> None:
    if _has_scheduler():
        with locked(_folder() / "lock"):
            _folder().chmod(0o700)  # its log has each tick's outcome
            _write_script(_copy_package())
            _scheduler().add(_folder() / "tick")


def remove() -> None:
    if _has_scheduler():
        with locked(_folder() / "lock"):
            _scheduler().remove()


def installed() -> bool:
    return _has_scheduler() and _scheduler().is_set()


def problem() -> str:
    """Why no scheduler will fire the timer, or nothing if one will."""
    if not _has_scheduler():
        return f"There is no {_scheduler().PROGRAM} program on this machine."
    running = (process.info["name"] for process in psutil.process_iter(["name"]))
    if _scheduler() is cron and _CRON_DAEMONS.isdisjoint(running):
        return "The cron daemon is not running."
    return ""


def _scheduler() -> ModuleType:
    return launchd if sys.platform == "darwin" else cron


def _has_scheduler() -> bool:
    return bool(shutil.which(_scheduler().PROGRAM))


def _folder() -> Path:
    return home() / "timer"


def _copy_package() -> Path:
    """A copy is named after its content and never changes, so a running tick is not disturbed."""
    found = (path for path in sorted(PACKAGE.rglob("*")) if "__pycache__" not in path.parts)
    files = {path.relative_to(PACKAGE): path.read_bytes() for path in found if path.is_file()}
    copy = _folder() / "code" / hashlib.sha256(repr(files).encode()).hexdigest()[:12]
    if not copy.exists():
        draft = copy.with_name("draft")
        shutil.rmtree(draft, ignore_errors=True)
        shutil.copytree(PACKAGE, draft / "go_loop", ignore=shutil.ignore_patterns("__pycache__"))
        draft.rename(copy)
    return copy


def _write_script(copy: Path) -> None:
    settings = {"GO_LOOP_HOME": str(home()), "XDG_CONFIG_HOME": os.environ.get("XDG_CONFIG_HOME")}
    exports = [f"export {key}={shlex.quote(value)}" for key, value in settings.items() if value]
    entry = str(copy / "go_loop/__main__.py")
    script = _SCRIPT.format(
        exports="\n".join(exports),
        log=shlex.quote(str(_folder() / "tick.log")),
        limit=LOG_LIMIT,
        command=shlex.join([sys.executable, "-I", "-X", "utf8", entry, "agent", "tick"]),
    )
    path = _folder() / "tick"
    if not path.exists() or path.read_bytes() != os.fsencode(script):
        _prune_copies(keep=copy)
        write_atomic(path, os.fsencode(script), 0o700)


def _prune_copies(keep: Path) -> None:
    """Remove old code, but not what a tick runs from, or may be about to."""
    script = _folder() / "tick"
    words = [
        word for each in psutil.process_iter(["cmdline"]) for word in each.info["cmdline"] or ()
    ]
    in_use = " ".join([*words, os.fsdecode(script.read_bytes()) if script.exists() else ""])
    for copy in keep.parent.iterdir():
        if copy != keep and f"/{copy.name}/go_loop/" not in in_use:
            shutil.rmtree(copy, ignore_errors=True)
