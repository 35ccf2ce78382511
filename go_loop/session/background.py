"""Whether a turn has ended only because the agent waits for work in the background.

Claude Code begins another turn when such work ends. But it lists an idle teammate as running, and
a server never ends, so a wait for either has a timer (`events/wake.py`).
"""

import time
import zlib
from pathlib import Path
from typing import NamedTuple

from go_loop.engine import messages
from go_loop.engine.budget import seconds_left
from go_loop.engine.paths import bookkeeping
from go_loop.engine.plan import Step
from go_loop.engine.turn import Turn
from go_loop.gates.gate import Claim
from go_loop.git.snapshot import fingerprint
from go_loop.runs.loop.judge import read_claim, workbench_for
from go_loop.session.answers import Json
from go_loop.session.memory import BusyHelpers, background_tasks
from go_loop.session.session_run import SessionRun
from go_loop.system.stopping import Stop

# These two are multiples of --retry-wait: by default, two minutes and one minute.
QUIET_OF_TEAMMATES = 12
FIRST_WAIT_FOR_A_COMMAND = 6
MOST_WAITS_FOR_A_COMMAND = 4
GROWTH = 4  # Of each wait over the last: 1, 4, 16 and 64 minutes.
MOST_WAITS_IN_AN_ITERATION = 10  # Or starting command after command would be free of any budget.


class Wait(NamedTuple):
    what: str  # For the person.
    seconds: float = 0  # After this long with no event, the model is woken. 0 is never.
    wake_with: str = ""
    has_claim: bool = False  # A claim stands, which may have come true meanwhile.


def may_need_timer(payload: Json) -> bool:
    return bool(background_tasks(payload, "teammate", "shell"))


def sign_of_decision(session: SessionRun) -> Path:
    """The file by which the main Stop hook tells the timer's hook that it has decided.

    It is named after the turn, so that one which Esc left behind is not taken for a later turn's.
    """
    turn = str(session.payload.get("prompt_id")).encode(errors="replace")
    return session.handle.folder / f"decided-{zlib.crc32(turn):08x}"


def wait_after(session: SessionRun, step: Step, turn: Turn, stop: Stop) -> Wait | None:
    """The wait that follows this turn, or None if the turn counts."""
    if not may_need_timer(session.payload):
        return None
    if seconds_left(session.run, time.time()) <= 0:
        return None
    bench = workbench_for(session.handle, step, stop)
    claim = read_claim(session.handle, bench, step, turn)
    is_idle = _did_nothing(session, claim)
    wants_verdict = _says_so(claim) or (claim.claimed and not is_idle)
    wait = _for_teammates(session, wants_verdict)
    if not wait:
        wait = _for_commands(session, wants_verdict, is_idle)
    if wait and claim.claimed and is_idle and not wants_verdict:
        return wait._replace(has_claim=True)
    return wait


def _did_nothing(session: SessionRun, claim: Claim) -> bool:
    """Whether the agent at most looked at things since its last turn ended."""
    run = session.run
    now = claim.bench.before
    not_its_work = {*bookkeeping(run), *run.uncommitted.produced}
    files = fingerprint(claim.bench.tree, now, not_its_work)
    work = [now.head, files, claim.claimed]
    is_unchanged = bool(files) and work == session.memory.known.get("work")
    session.memory.keep(work=work)
    return is_unchanged or not session.memory.known.get("used_tools")


def _says_so(claim: Claim) -> bool:
    """Whether the agent's own words ask for a verdict."""
    turn = claim.turn
    promise = claim.run.settings.completion_promise
    has_promised = bool(promise) and turn.promised(promise)
    return has_promised or bool(turn.said("blocked") or turn.said("waiver"))


def _for_teammates(session: SessionRun, wants_verdict: bool) -> Wait | None:
    if not background_tasks(session.payload, "teammate"):
        return None
    memory = session.memory
    state = memory.known.get("teammates")
    # Once they were found idle, a turn counts again as long as the agent does the work itself.
    works_alone = state == "woken" or (state == "idle" and memory.known.get("used_tools"))
    if works_alone:
        memory.keep(teammates="idle")
        return None
    if wants_verdict and not BusyHelpers(session.handle.folder).exist():
        return None
    memory.keep(teammates="awaited")
    seconds = QUIET_OF_TEAMMATES * session.run.settings.retry_wait
    return Wait("teammates", seconds, messages.TEAMMATES_ARE_IDLE)


def _for_commands(session: SessionRun, wants_verdict: bool, is_idle: bool) -> Wait | None:
    """A new command is waited for. One that the agent has worked beside is probably a server."""
    memory = session.memory
    earlier: dict[str, int] = memory.known.get("waits_by_command", {})
    running = [str(task.get("id")) for task in background_tasks(session.payload, "shell")]
    waits = {command: earlier.get(command, 0) for command in running}
    awaited = []
    in_this_iteration = memory.known.get("waits", 0)
    if not wants_verdict and in_this_iteration < MOST_WAITS_IN_AN_ITERATION:
        for command in running:
            if command not in earlier or (is_idle and waits[command] < MOST_WAITS_FOR_A_COMMAND):
                awaited.append(command)
                waits[command] += 1
    memory.keep(waits_by_command=waits)
    if not awaited:
        return None
    memory.keep(waits=in_this_iteration + 1)
    in_a_row = min(in_this_iteration, *(earlier.get(command, 0) for command in awaited))
    seconds = FIRST_WAIT_FOR_A_COMMAND * session.run.settings.retry_wait * GROWTH**in_a_row
    return Wait("a background command", seconds, messages.COMMAND_STILL_RUNS)
