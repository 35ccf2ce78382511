"""PostToolUse, also on failure. Most calls change nothing that we watch, and load no run."""

import time
from pathlib import Path

from go_loop.engine.tool_event import tool_used
from go_loop.session import transcript
from go_loop.session.answers import Json
from go_loop.session.memory import Memory, places_of
from go_loop.store import event_log
from go_loop.store.files import stamp
from go_loop.store.place import run_folder, run_id_in


def handle(payload: Json) -> Json:
    for place in places_of(payload):
        folder = run_folder(place.store, run_id_in(place.state_file))
        memory = Memory(folder)
        is_delegation = payload.get("tool_name") in ("Agent", "SendMessage")
        if memory.known.get("teammates") == "idle" and (is_delegation or payload.get("agent_id")):
            memory.keep(teammates="")
        if _is_as_last_seen(memory.known, payload):
            memory.keep(used_tools=True)
            event = tool_used("", payload.get("tool_name"), payload.get("tool_input"))
            event_log.append(folder, event)
            return {}
    from go_loop.session.feedback import after_tool

    return after_tool(payload)


def _is_as_last_seen(known: Json, payload: Json) -> bool:
    here = (payload["session_id"], payload.get("prompt_id"), payload.get("cwd"))
    return (
        (known.get("session"), known.get("turn"), known.get("cwd")) == here
        and time.time() < known["until"]
        and all(stamp(Path(path)) == seen for path, seen in known["stamps"].items())
        and not transcript.queued(payload.get("transcript_path"), known["since"])
    )
