"""After a tool call: end the turn if the run has ended, or give feedback."""

from pathlib import Path

from go_loop.engine import events, messages
from go_loop.engine.order import under_way
from go_loop.engine.tool_event import tool_used
from go_loop.git.snapshot import snapshot
from go_loop.runs.plan.commits import commits_for
from go_loop.runs.plan.plan_file import inspect
from go_loop.runs.transaction import end_if_due
from go_loop.session import answers
from go_loop.session.answers import Json
from go_loop.session.session_run import DISPLACED, SessionRun, run_of_session, take_end_notice
from go_loop.store.files import stamp


def after_tool(payload: Json) -> Json:
    session = run_of_session(payload)
    if not session:
        return answers.halted(DISPLACED) if take_end_notice(payload) else {}
    records = session.records
    session.run = end_if_due(records, session.run)
    if not session.run.running or session.obey_the_person():
        return answers.halted(session.ending_summary(agent_went_on=True))
    call = tool_used("", payload.get("tool_name"), payload.get("tool_input"))
    records.announce(session.run.id, call)
    if payload.get("agent_id"):
        return {}
    if "reload" in session.typed():
        return answers.halted("go-loop ends this turn for your /go --reload.")
    seen, files = session.memory.known.get("stamps", {}), session.watched()
    changed = {role for path, role in files.items() if stamp(Path(path)) != seen.get(path)}
    session.note_all_seen(used_tools=True)
    session.catch_up()
    feedback = inspect(records, session.run, session.run.tree)[1] if "prd" in changed else []
    feedback += _on_a_commit(session) if "head" in changed else []
    event = payload.get("hook_event_name", "PostToolUse")
    told = answers.context(event, "\n".join(feedback), session.run.plan.path) if feedback else {}
    return told | answers.shown("".join(session.status_if_asked()))


def _on_a_commit(session: SessionRun) -> list[str]:
    run, step = session.run, under_way(session.run)
    sha, last = snapshot(Path(run.tree)).head, session.memory.known.get("head")
    session.memory.keep(head=sha)
    if not step or sha in (last, run.steps[step.id].start.base):
        return []
    if sha not in (commit.sha for commit in commits_for(run, step, set(), sha)[0][step.id]):
        return [messages.commit_not_counted(sha[:7], step)]
    event = events.commit_noted(step.id, sha)
    session.records.announce(run.id, event)
    return [str(event["text"])]
