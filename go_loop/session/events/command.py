"""UserPromptExpansion: go-loop's slash commands, with their text exactly as it was typed."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from go_loop.agents.cases import after_advice, all_cases, find_case
from go_loop.engine.errors import ForThePerson, Refusal
from go_loop.engine.statuses import RunStatus
from go_loop.engine.summaries import summary
from go_loop.options.request import from_text
from go_loop.runs import lookup
from go_loop.runs.handle import RunHandle
from go_loop.runs.lifecycle.controls import halt_here
from go_loop.runs.loop.advisor import advise, status_of
from go_loop.session import answers
from go_loop.session.agent_command import run_agent_command
from go_loop.session.answers import Json
from go_loop.session.begin import Opening, begin, open_turn
from go_loop.session.help import help_text
from go_loop.session.interview import interview
from go_loop.session.session_run import STEERING, run_of_session
from go_loop.session.steering_command import run_steering_command
from go_loop.snags.cases import cases_of
from go_loop.store.place import locate
from go_loop.store.records import Records

EVENT = "UserPromptExpansion"


def handle(payload: Json) -> Json:
    try:
        return _dispatch(payload)
    except ForThePerson as refusal:
        return answers.halted_in_private(f"go-loop: {refusal}")
    except Refusal as refusal:
        session = run_of_session(payload)
        gave_way = "go-advise" in payload["command_name"] or "--reload" in payload["command_args"]
        if not (session and session.run.running and gave_way):
            raise
        # The loop's turn was ended for this command. Nothing will start another, so pause the run.
        session.end("paused", "your command was refused")
        return answers.halted(f"go-loop: {refusal}\n{session.ending_summary()}")


def _dispatch(payload: Json) -> Json:
    name = payload["command_name"].rpartition(":")[2]
    text = payload.get("command_args") or ""
    if not payload.get("session_id"):
        raise Refusal("Claude Code gave no session id, so no loop can start. Update it.")
    folder = person_folder(Path(payload["cwd"]))
    records = Records(locate(folder))
    if name == "go" and text.strip() not in ("--help", "-h"):
        opening = begin(from_text(text, folder), payload)
        return _opened(records, opening) if opening else answers.context(EVENT, interview(records))
    if name == "go-advise":
        return _advise(records, text, folder, payload)
    session = None
    lines: list[str] = []
    with suppress(Refusal):  # a damaged record must not stop a cancel
        session = run_of_session(payload, lines)
    if name in ("cancel-go", "go-pause"):
        status: RunStatus = "cancelled" if name == "cancel-go" else "paused"
        # After a turn that waits for a subagent, the host will begin another.
        will_wake = session and session.memory.known.get("turn") == ""
        return answers.halted(halt_here(records, status, payload["session_id"], not will_wake))
    if session and session.run.running and session.is_another_turn():
        session.end("paused", "you interrupted it")
    if name in STEERING:
        lines.append(run_steering_command(name, text, folder))
        if session and _is_between_turns(session.handle):
            return _opened(records, open_turn(session, lines))
        return answers.halted("\n".join(lines))
    if name == "go-agent":
        return answers.halted(run_agent_command(text, folder))
    if name == "go-status":
        run = lookup.latest(records)
        return answers.halted(summary(run, time.time()) if run else "No loop has run here.")
    return answers.halted(help_text())


def _is_between_turns(handle: RunHandle) -> bool:
    """Whether the loop has let its turn end for a typed command, which must begin the next."""
    run = handle.reload()
    return handle.holds(run) and not any(progress.turns.began for progress in run.steps.values())


def person_folder(cwd: Path) -> Path:
    """The folder where the session began, since `cwd` follows the agent around.

    If that is in another working tree, `cwd` is used.
    """
    project = Path(os.environ.get("CLAUDE_PROJECT_DIR") or cwd)
    here = locate(cwd)
    there = locate(project)
    moved_on = here.git_dir and here.root != there.root and not there.state_file.exists()
    return cwd if moved_on else project


def _opened(records: Records, opening: Opening | None) -> Json:
    if not opening or not opening.for_agent:
        return answers.halted(opening.for_person if opening else "")
    task = answers.context(EVENT, opening.for_agent, records.place.state_file)
    return task | answers.shown(opening.for_person)


def _advise(here: Records, text: str, folder: Path, payload: Json) -> Json:
    case_id, advice = _split_off_case(here, text)
    handle, case = find_case(here, case_id or _the_open_case(here))
    run = handle.run
    advise(handle, case, advice, "person")
    is_held = lookup.is_live(run) and run.holder.name != payload["session_id"]
    if is_held or run.holder.driver == "agent" or run.root != str(here.place.root):
        return answers.halted(after_advice(handle.run))
    return _opened(here, begin(from_text("--resume", folder), payload, earlier_id=run.id))


def _split_off_case(here: Records, text: str) -> tuple[str, str]:
    """The id of the case that the text begins with, if it does, and the rest."""
    named = re.match(r"\s*([0-9a-f]{10})(?!\S)", text)
    if not named:
        return "", text
    if named[1].isdigit() and all(named[1] != case.id for _, case in all_cases(here)):
        return "", text  # It is just a number.
    return named[1], text[named.end() :]


def _the_open_case(records: Records) -> str:
    handle = RunHandle(records, lookup.find(records, None))
    waiting = [case for case in cases_of(handle.folder) if status_of(handle, case) == "open"]
    if not waiting:
        raise Refusal("This loop has no open case. For another, put its id before your advice.")
    if len({case.step_id for case in waiting}) > 1:
        choice = "; ".join(case.public for case in waiting)
        raise Refusal(f"Several cases are open. Put one's id before your advice. {choice}")
    return waiting[-1].id
