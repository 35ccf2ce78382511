"""`.claude/go-loop.ended.local`: word to a session that its run ended while it was not looking.

The launcher starts the hooks for it, so that they can end the turn and tell the person.
"""

import re
from contextlib import suppress
from pathlib import Path

from go_loop.engine.run import Run
from go_loop.store.files import write_atomic
from go_loop.store.place import END_NOTICE_FILE, Place


def leave(run: Run) -> None:
    with suppress(OSError):  # a full disk must not stop a cancel
        text = f"run_id: {run.id}\nsession_id: {run.holder.name}\n"
        write_atomic(Path(run.root, END_NOTICE_FILE), text)


def session_id(place: Place) -> str:
    with suppress(OSError, ValueError):
        if found := re.search(r"session_id: (.+)", place.end_notice_file.read_text()):
            return found[1]
    return ""
