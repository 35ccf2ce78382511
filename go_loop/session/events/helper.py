"""SubagentStart and SubagentStop, which also come each time that a teammate works or rests."""

from go_loop.session.answers import Json
from go_loop.session.memory import BusyHelpers, Memory, places_of
from go_loop.store.place import run_folder, run_id_in


def handle(payload: Json) -> Json:
    for place in places_of(payload):
        folder = run_folder(place.store, run_id_in(place.state_file))
        if Memory(folder).known.get("session") == payload["session_id"]:
            is_busy = payload.get("hook_event_name") == "SubagentStart"
            BusyHelpers(folder).note(str(payload.get("agent_id")), is_busy)
    return {}
