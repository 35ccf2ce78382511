"""Changing a live run: lock, re-read, take in the person's edits, change, save."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.run import Run
from go_loop.engine.transitions import end
from go_loop.store import state_file
from go_loop.store.encoding import read_text
from go_loop.store.files import dated_name
from go_loop.store.records import Records


@contextmanager
def edit(records: Records, run_id: str) -> Iterator[Run]:
    """Never wait on a check or an agent in here: a cancel needs the lock."""
    with records.lock():
        run = records.load(run_id)
        was_running = run.running
        if was_running:
            _absorb(records, run)
        yield run
        ended = was_running and not run.running
        try:
            records.save(run)
        finally:  # even on a full disk, an ended run lets go of the person
            if ended:
                state_file.remove(run)
    if ended:
        from go_loop.runs.finish import wind_up

        wind_up(records, run)


@contextmanager
def edit_as_holder(records: Records, mine: Run) -> Iterator[Run]:
    """The same for a driver, which may go on only while the run is live and still its own."""
    with edit(records, mine.id) as run:
        held = run.running and run.holder == mine.holder
        if held:
            yield run
    if not held:
        raise Interrupted


def end_run(records: Records, mine: Run, status: str, reason: str) -> Run:
    with edit(records, mine.id) as run:
        if run.holder == mine.holder:
            end(run, status, reason, time.time())
    return run


def with_edits(records: Records, run: Run) -> Run:
    """The run after any edit of its state file. With none, it takes no lock."""
    if run.running and _view_differs(run):
        with edit(records, run.id) as run:
            pass
    return run


def _view_differs(run: Run) -> bool:
    try:
        return state_file.path_of(run).read_bytes() != state_file.render(run).encode(
            errors="replace"
        )
    except FileNotFoundError:
        return True


def set_aside(records: Records, path: Path) -> Path:
    """Move a state file that we cannot use out of the way, and keep it."""
    kept = records.store / "kept" / f"{dated_name()}.md"
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.write_bytes(path.read_bytes())
    path.unlink()
    return kept


def _absorb(records: Records, run: Run) -> None:
    if not _view_differs(run):
        return None
    path, now = state_file.path_of(run), time.time()
    if not path.exists():
        return end(run, "interrupted", "the state file was removed", run.updated_at)
    try:
        edits = state_file.parse(read_text(path))
    except Refusal as problem:
        kept = set_aside(records, path)
        return end(run, "interrupted", f"the state file is damaged: {problem}; kept as {kept}", now)
    run.limit.iterations = edits.max_iterations
    if run.plan.mode == "generic":
        run.plan.steps[0].description = edits.prompt
    if not edits.active:
        end(run, "paused", "active: false in the state file", now)
    return None
