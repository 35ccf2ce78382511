"""After a tool call: end the turn if the run has ended, or give feedback."""

from pathlib import Path

from go_loop.engine import events, messages
from go_loop.engine.order import under_way
from go_loop.engine.tool_event import tool_used
from go_loop.git.snapshot import snapshot
from go_loop.runs.plan.plan_file import inspect
from go_loop.runs.sites import site_of
from go_loop.session import answers
from go_loop.session.answers import Json
from go_loop.session.session_run import DISPLACED, SessionRun, run_of_session, take_end_notice
from go_loop.store.files import stamp


def after_tool(payload: Json) -> Json:
    session = run_of_session(payload)
    if not session:
        return answers.halted(DISPLACED) if take_end_notice(payload) else {}
    session.handle.end_if_due()
    if not session.run.running or session.obey_the_person():
        return answers.halted(session.ending_summary(agent_went_on=True))
    call = tool_used("", payload.get("tool_name"), payload.get("tool_input"))
    session.handle.announce(call)
    session.note_answer()
    if payload.get("agent_id"):
        return {}
    if "reload" in session.typed():
        return answers.halted("go-loop ends this turn for your /go --reload.")
    seen = session.memory.known.get("stamps", {})
    files = session.watched()
    changed = {role for path, role in files.items() if stamp(Path(path)) != seen.get(path)}
    session.note_all_seen(used_tools=True)
    session.catch_up()
    feedback: list[str] = []
    if "prd" in changed:
        feedback = inspect(session.handle, session.run.tree).objections
    if "head" in changed:
        feedback += _on_a_commit(session)
    event = payload.get("hook_event_name", "PostToolUse")
    told = answers.context(event, "\n".join(feedback), session.run.plan.path) if feedback else {}
    return told | answers.shown("".join(session.status_if_asked()))


def _on_a_commit(session: SessionRun) -> list[str]:
    run = session.run
    step = under_way(session.run)
    sha = snapshot(Path(run.tree)).head
    last = session.memory.known.get("head")
    session.memory.keep(head=sha)
    if not step or sha in (last, run.steps[step.id].start.base):
        return []
    if sha not in (commit.sha for commit in site_of(run, step).own_commits(sha)):
        return [messages.commit_not_counted(sha[:7], step)]
    event = events.commit_noted(step.id, sha)
    session.handle.announce(event)
    return [str(event["text"])]
