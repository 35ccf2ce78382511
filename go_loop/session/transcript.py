"""Reading typed commands, Esc and signs of work from the transcript.

Its format may change, so failures are silent.
"""

import os
from contextlib import suppress

from go_loop.backends.fields import table
from go_loop.store.files import json_lines

TAIL_BYTES = 512 * 1024


def _tail(path: object) -> bytes:
    with suppress(OSError, ValueError), open(str(path), "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - TAIL_BYTES))
        return file.read()
    return b""


def _lines_with(data: bytes, needle: bytes) -> bytes:
    lines = []
    end = 0
    while (at := data.find(needle, end)) >= 0:
        start = data.rfind(b"\n", 0, at) + 1
        end = data.find(b"\n", at) + 1 or len(data)
        lines.append(data[start:end])
    return b"".join(lines)


def queued(path: object, since: str) -> list[str]:
    """What the person has typed that waits for the turn to end."""
    waiting: list[tuple[str, str]] = []
    for row in json_lines(_lines_with(_tail(path), b'"queue-operation"')):
        operation = row.get("operation")
        content = str(row.get("content", ""))
        if row.get("type") != "queue-operation":
            continue
        if operation == "enqueue":
            waiting.append((content, str(row.get("timestamp", since))))
        elif operation == "popAll":
            waiting.clear()
        elif operation in ("dequeue", "remove"):
            # A removal with no text is of a plain message, since commands wait for the turn's end.
            leaving = (
                entry
                for entry in waiting
                if (
                    entry[0] == content
                    if content
                    else operation == "dequeue" or entry[0][:1] != "/"
                )
            )
            with suppress(StopIteration):
                waiting.remove(next(leaving))
    return [content.strip() for content, when in waiting if when[:19] >= since[:19]]


def has_reply_since(path: object, since: float) -> bool:
    """Whether the model has said anything since then. Claude Code's own messages take no tokens."""
    from datetime import datetime  # Every tool call's hook loads this module, and few get here.

    for row in json_lines(_lines_with(_tail(path), b'"output_tokens"')):
        usage = table(table(row.get("message")).get("usage"))
        with suppress(ValueError):
            written = datetime.fromisoformat(str(row.get("timestamp")).replace("Z", "+00:00"))
            if usage.get("output_tokens") and written.timestamp() > since:
                return True
    return False


def was_interrupted(path: object) -> bool:
    """Whether the person pressed Esc since the agent last spoke."""
    for row in reversed(list(json_lines(_lines_with(_tail(path), b'"message"')))):
        if row.get("type") == "assistant":
            return False
        if row.get("type") == "user" and "'[Request interrupted by user" in str(row.get("message")):
            return True
    return False
