"""What a session's hooks remember between calls. Only hints: losing them loses no work."""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path

from go_loop.session.answers import Json
from go_loop.store.files import FORMAT_VERSION, write_atomic
from go_loop.store.place import Place, locate


class Memory:
    def __init__(self, run_folder: Path) -> None:
        self._file = run_folder / "session.json"
        self.known: Json = {}
        with suppress(OSError, ValueError, TypeError):
            self.known = dict(json.loads(self._file.read_bytes()))

    def keep(self, **changes: object) -> None:
        if any(self.known.get(key) != value for key, value in changes.items()):
            self.known |= {"version": FORMAT_VERSION, **changes}
            write_atomic(self._file, json.dumps(self.known), durable=False)


class BusyHelpers:
    """The subagents and teammates at work. Their hooks run side by side, so each has a file."""

    def __init__(self, run_folder: Path) -> None:
        self._folder = run_folder / "helpers"

    def note(self, agent_id: str, is_busy: bool) -> None:
        file = self._folder / f"{zlib.crc32(agent_id.encode(errors='replace')):08x}"
        if is_busy:
            write_atomic(file, "", durable=False)
        else:
            file.unlink(missing_ok=True)

    def exist(self) -> bool:
        return any(self._folder.glob("*"))

    def forget_all(self) -> None:
        for file in self._folder.glob("*"):
            file.unlink(missing_ok=True)


def places_of(payload: Json) -> list[Place]:
    """Where a session's loop can be: where the session began, or where the agent is now."""
    folders = dict.fromkeys(
        filter(None, (os.environ.get("CLAUDE_PROJECT_DIR"), payload.get("cwd")))
    )
    return [locate(Path(folder)) for folder in folders] if payload.get("session_id") else []


def background_tasks(payload: Json, *kinds: str) -> list[Json]:
    tasks = payload.get("background_tasks") or []
    return [
        t for t in tasks if t.get("type") in kinds and t.get("status") in ("running", "pending")
    ]
