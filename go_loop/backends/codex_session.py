"""What only Codex's saved session shows. Its format may change, so failures are silent."""

import glob
import os
from contextlib import suppress
from pathlib import Path

from go_loop.backends.fields import table, tables
from go_loop.store.files import json_lines


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def earlier_final_messages(thread_id: str) -> list[str]:
    """The messages after which a Stop hook made the agent go on.

    In the stream of events they look like any remark between two tool calls.
    """
    pattern = f"sessions/*/*/*/rollout-*-{glob.escape(thread_id)}.jsonl"
    messages = []
    last_message = ""
    for session in codex_home().glob(pattern):
        with suppress(OSError), open(session, "rb") as lines:
            for row in (row for line in lines for row in json_lines(line)):
                item = table(table(row.get("payload")).get("item"))
                if item.get("type") == "AgentMessage":
                    parts = tables(item.get("content"))
                    last_message = "".join(str(part.get("text", "")) for part in parts)
                elif item.get("type") == "HookPrompt":
                    messages.append(last_message)
    return messages
