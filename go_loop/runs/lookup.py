"""Finding runs, and knowing whether anyone still drives them."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from go_loop.engine.budget import seconds_left, time_is_spent
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Driver, Holder, Run
from go_loop.engine.transitions import end
from go_loop.store import end_notice, state_file
from go_loop.store.home import agent_file
from go_loop.store.place import Place
from go_loop.store.records import Records
from go_loop.system.processes import start_time

START_TIME_SLACK = 2  # In seconds.


def holder_for(driver: Driver, name: str, pid: int) -> Holder:
    """The holder for a new driver.

    Inside Claude Code's sandbox the session's process cannot be seen, and then it counts as alive.
    """
    started = start_time(pid) if pid else None
    return Holder(driver, name, pid, started) if started else Holder(driver, name)


def session_holder(session_id: str) -> Holder:
    pid = os.environ.get("CLAUDE_PID", "")
    return holder_for("session", session_id, int(pid) if pid.isdigit() else 0)


def is_alive(holder: Holder) -> bool:
    if holder.gone:
        return False
    if holder.driver == "agent":
        return agent_file(holder.name).exists()
    if not holder.pid:
        return True
    started = start_time(holder.pid)
    return started is not None and abs(started - holder.pid_started) < START_TIME_SLACK


def is_abandoned(run: Run) -> bool:
    has_state_file = state_file.path_of(run).exists()
    return run.running and (_waited_too_long(run) or not (has_state_file and is_alive(run.holder)))


def _waited_too_long(run: Run) -> bool:
    """Whether time ran out while the agent waited for an answer.

    No hook runs while a question is on the screen, so nothing else would end the run.
    """
    return run.waits_for_person and seconds_left(run, time.time()) <= 0


def is_live(run: Run) -> bool:
    return run.running and not is_abandoned(run)


def abandon(run: Run) -> None:
    if _waited_too_long(run):
        ran_out_at = time.time() + seconds_left(run, time.time())
        end(run, "out_of_budget", f"{time_is_spent(run)}, waiting for your answer", ran_out_at)
        return
    run.holder.gone = True
    end(
        run,
        "interrupted",
        "its session or process ended, or its state file is gone",
        run.updated_at,
    )


def as_it_stands(run: Run) -> Run:
    """The run with its true status, such as "interrupted" after a crash. Nothing is saved."""
    if is_abandoned(run):
        abandon(run)
    return run


def all_runs(records: Records) -> Iterator[Run]:
    """Newest first, as they stand."""
    return map(as_it_stands, records.newest_first())


def is_in_this_tree(run: Run, records: Records) -> bool:
    return str(records.place.root) in (run.root, run.tree)


def runs_in_this_tree(records: Records) -> Iterator[Run]:
    return (run for run in all_runs(records) if is_in_this_tree(run, records))


def runs_here(records: Records) -> Iterator[Run]:
    """The runs in this tree, and those that were started from it with --worktree."""
    for run in all_runs(records):
        was_sent_off = run.home == str(records.place.root) and run.holder.driver != "agent"
        if was_sent_off or is_in_this_tree(run, records):
            yield run


def live_run(records: Records) -> Run | None:
    """The run that holds this working tree."""
    return next((run for run in runs_in_this_tree(records) if run.running), None)


def live_in_worktrees(records: Records) -> list[Run]:
    live = (run for run in runs_here(records) if run.running)
    return [run for run in live if not is_in_this_tree(run, records)]


def latest(records: Records) -> Run | None:
    """A live run, this tree's first, or else the one that ended last."""
    runs = list(runs_here(records))
    live = [run for run in runs if run.running]
    in_this_tree = [run for run in live if is_in_this_tree(run, records)]
    return next(iter(in_this_tree or live or runs), None)


def refuse_to_guess(records: Records) -> None:
    """Refuse if a command that names no run could mean any of several."""
    live = live_in_worktrees(records)
    if len(live) > 1 and not live_run(records):
        choice = "; ".join(f"{run.id} ({run.plan.title})" for run in live)
        raise Refusal(f"Several runs are live. Name one, as --help shows: {choice}")


def find(records: Records, name: str | None) -> Run:
    """By a run's id, a goal's id or a feature's name; with none, the live or the latest run.

    Failing that, it is the latest run of a background agent that was started from this tree.
    """
    if name:
        named = (run for run in all_runs(records) if name in (run.id, run.plan.name))
        run = next(named, None)
    else:
        refuse_to_guess(records)
        from_here = (run for run in all_runs(records) if run.home == str(records.place.root))
        run = latest(records) or next(from_here, None)
    if run:
        return run
    if name and records.record(name).exists():
        records.load(name)  # says what is wrong with it
    raise Refusal(f"No run {name or 'here'}. `go-loop list` shows this repository's runs.")


def refuse_own_agent(run: Run, action: str) -> None:
    """Refuse if the run's own agent is calling.

    This stops accidents, but not an agent that means to get round it.
    """
    session = os.environ.get("CLAUDE_CODE_SESSION_ID")
    is_agent = os.environ.get(run.process_tag) == "1"  # A check has another value.
    if is_agent or (session and session == run.holder.name):
        raise Refusal(f"Only the person may {action}, from a terminal of their own.")


def described(holder: Holder) -> str:
    ours = " (this one)" if holder.name == os.environ.get("CLAUDE_CODE_SESSION_ID") else ""
    return {
        "session": f"Claude Code session {holder.name}{ours}",
        "headless": f"`go-loop run` (pid {holder.pid})",
        "agent": f"background agent {holder.name}",
    }[holder.driver]


def refuse_if_held(records: Records, root: Path, but_for: str = "") -> None:
    """Refuse if a live run has this working tree, other than the one with the given id."""
    for run in all_runs(records):
        if run.running and run.root == str(root) and run.id != but_for:
            way = "/cancel-go or `go-loop cancel`"
            if run.holder.driver == "agent":
                way = f"`go-loop agent stop {run.holder.name}`"
            raise Refusal(
                f"This working tree already has a loop: run {run.id}, driven by "
                f"{described(run.holder)}. End it with {way}."
            )


def session_needs_its_end_notice(records: Records, place: Place) -> bool:
    """Whether a live session still has to learn that its run ended.

    Only the end notice will end its turn.
    """
    session = end_notice.session_id(place)
    if not session:
        return False
    for run in records.newest_first():
        if run.holder.name == session:
            return is_alive(run.holder)
    return False
