"""Changing a run: lock, re-read, take in the person's edits, change, save."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from go_loop.engine.budget import seconds_left, time_is_spent
from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.messages import for_agent
from go_loop.engine.order import current
from go_loop.engine.run import Run
from go_loop.engine.statuses import RunStatus
from go_loop.engine.transitions import end
from go_loop.gates.registry import describe_gates
from go_loop.store import state_file
from go_loop.store.files import dated_name
from go_loop.store.records import Records


@contextmanager
def edit(records: Records, run_id: str) -> Iterator[Run]:
    """Lock the run, yield it to be changed, and save it.

    Never wait on a check, git or an agent in here: a cancel needs the lock.
    """
    with records.lock():
        run = records.load(run_id)
        if run.running:
            _take_in_edits(records, run)
        yield run
        try:
            save(records, run)
        finally:  # Even on a full disk, an ended run must stop calling the hooks.
            if not run.running:
                state_file.remove(run)


@contextmanager
def edit_as_holder(records: Records, run_as_loaded: Run) -> Iterator[Run]:
    """Like `edit`, for a driver.

    It raises if the run has ended or someone else has taken it over.
    """
    with edit(records, run_as_loaded.id) as run:
        is_held = run.running and run.holder == run_as_loaded.holder
        if is_held:
            yield run
    if not is_held:
        raise Interrupted


def save(records: Records, run: Run) -> None:
    """Call with the lock held."""
    prompt = run.plan.steps[0].description
    if run.running and run.plan.has_stories:
        step = current(run)
        prompt = (
            for_agent(run, step, describe_gates(run, [step])) if step else "No story is under way."
        )
    records.save(run, prompt)


def end_run(records: Records, run_as_loaded: Run, status: RunStatus, reason: str) -> Run:
    with edit(records, run_as_loaded.id) as run:
        if run.holder == run_as_loaded.holder:
            end(run, status, reason, time.time())
    return run


def end_if_due(records: Records, run_as_loaded: Run) -> Run:
    """End the run if its time is spent, or if the person has said so in the state file."""
    with edit(records, run_as_loaded.id) as run:
        if run.holder == run_as_loaded.holder and seconds_left(run, time.time()) <= 0:
            end(run, "out_of_budget", time_is_spent(run), time.time())
    return run


def set_aside(records: Records, path: Path) -> Path:
    """Move a state file that we cannot use out of the way, and keep it."""
    kept = records.store / "kept" / f"{dated_name()}.md"
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.write_bytes(path.read_bytes())
    path.unlink()
    return kept


def _take_in_edits(records: Records, run: Run) -> None:
    try:
        edits = state_file.read_edits(run)
    except FileNotFoundError:
        end(run, "interrupted", "the state file was removed", run.updated_at)
    except Refusal as problem:
        kept = set_aside(records, state_file.path_of(run))
        reason = f"the state file is damaged: {problem}; kept as {kept}"
        end(run, "interrupted", reason, time.time())
    else:
        if not edits:
            return
        run.budget.limit.iterations = edits.max_iterations
        if run.plan.needs_promise:
            run.plan.steps[0].description = edits.prompt
        if not edits.active:
            end(run, "paused", "active: false in the state file", time.time())
