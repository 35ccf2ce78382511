"""After a tool call: end the turn if the run has ended, or give feedback."""

import time
from pathlib import Path

from go_loop.checks.snapshot import snapshot
from go_loop.engine import messages
from go_loop.engine.budget import seconds_left, time_is_spent
from go_loop.engine.order import under_way
from go_loop.engine.text import tool_call
from go_loop.runs.commits import commits_for
from go_loop.runs.prd_file import inspect
from go_loop.runs.transaction import end_run, with_edits
from go_loop.session import answers
from go_loop.session.answers import Json
from go_loop.session.held import DISPLACED, Held, held_by, take_farewell
from go_loop.store.files import stamp


def after_tool(payload: Json) -> Json:
    held = held_by(payload)
    if not held:
        return answers.halted(DISPLACED) if take_farewell(payload) else {}
    records = held.records
    held.run = with_edits(records, held.run)
    if held.run.running and seconds_left(held.run, time.time()) <= 0:
        held.run = end_run(records, held.run, "out_of_budget", time_is_spent(held.run))
    if not held.run.running or held.obey_the_person():
        return answers.halted(held.farewell(agent_went_on=True))
    records.tell(
        held.run.id, "tool", tool_call(payload.get("tool_name"), payload.get("tool_input"))
    )
    if payload.get("agent_id"):
        return {}
    if "reload" in held.typed():
        return answers.halted("go-loop ends this turn for your /go --reload.")
    seen, files = held.memory.known.get("stamps", {}), held.watched()
    changed = {role for role, path in files.items() if stamp(Path(path)) != seen.get(path)}
    held.note_all_seen(used_tools=True)
    held.run.tree = str(held.place().root)
    feedback = inspect(records, held.run, held.run.tree)[1] if "prd" in changed else []
    feedback += _on_a_commit(held) if "head" in changed else []
    event = payload.get("hook_event_name", "PostToolUse")
    told = answers.context(event, "\n".join(feedback), held.run.plan.path) if feedback else {}
    return told | answers.shown("".join(held.status_if_asked()))


def _on_a_commit(held: Held) -> list[str]:
    run, step = held.run, under_way(held.run)
    sha, last = snapshot(Path(run.tree)).head, held.memory.known.get("head")
    held.memory.keep(head=sha)
    if not step or sha in (last, run.steps[step.id].base):
        return []
    if sha not in (commit.sha for commit in commits_for(run, step, set(), sha)[0][step.id]):
        return [messages.commit_not_counted(sha[:7], step)]
    held.records.tell(run.id, "commit", messages.commit_noted(sha[:7], step), step.id)
    return [messages.commit_noted(sha[:7], step)]
