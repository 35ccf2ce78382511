"""Telling a person who has walked away."""

import os
import shutil
import subprocess
from contextlib import suppress

_APPLESCRIPT = 'on run argv\ndisplay notification (item 1 of argv) with title "go-loop"\nend run'


def bell() -> str:
    return "" if os.environ.get("GO_LOOP_NO_NOTIFY", "") not in ("", "0") else "\a"


def notify(text: str) -> None:
    """A desktop notification, where the platform has them."""
    text = "".join(character for character in text[:300] if character.isprintable())
    markup_safe = text.replace("&", "&amp;").replace("<", "&lt;")
    for argv in (
        ["notify-send", "--", "go-loop", markup_safe],
        ["osascript", "-e", _APPLESCRIPT, "--", text],
    ):
        if bell() and shutil.which(argv[0]):
            with suppress(OSError, subprocess.TimeoutExpired):
                subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=2)
            return
