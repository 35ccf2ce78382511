"""Reading the runs of one repository. A run's record is the authority: other files follow it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from go_loop.engine.budget import leave_out
from go_loop.engine.errors import Refusal
from go_loop.engine.events import Event
from go_loop.engine.run import Run
from go_loop.store import codec
from go_loop.store.clock import time_not_worked
from go_loop.store.files import stamp
from go_loop.store.place import Place, run_folder

Listener = Callable[[Event], None]


class Records:
    def __init__(self, place: Place, listener: Listener = lambda _: None) -> None:
        self.place = place
        self.store = place.store
        self.listener = listener
        self._decoded: dict[str, tuple[str, Run]] = {}  # By id, each with its file's stamp.

    def folder(self, run_id: str) -> Path:
        return run_folder(self.store, run_id)

    def record(self, run_id: str) -> Path:
        return self.folder(run_id) / "run.json"

    def load(self, run_id: str) -> Run:
        run = codec.decode(Run, self.record(run_id))
        is_timed = run.budget.clock and run.updated_at_monotonic
        if is_timed and (seconds := time_not_worked(run.updated_at, run.updated_at_monotonic)):
            leave_out(run, seconds)
        return run

    def peek(self, run_id: str) -> Run:
        """The run, for reading only. While its file is unchanged, it is not decoded again."""
        now = stamp(self.record(run_id))
        known = self._decoded.get(run_id)
        if not known or known[0] != now:
            known = (now, self.load(run_id))
            self._decoded[run_id] = known
        return known[1]

    def newest_first(self) -> Iterator[Run]:
        """Every run that can be read. A damaged one must not hide the others."""
        records = sorted(self.store.glob("runs/*/run.json"), key=lambda p: -p.stat().st_mtime_ns)
        for record in records:
            with suppress(Refusal):
                run = self.peek(record.parent.name)
                yield self.load(run.id) if run.running else run  # A caller may mark it as ended.

    def note_saved(self, run: Run) -> None:
        """Spare `peek` the decoding of a run that was saved just now."""
        self._decoded[run.id] = (stamp(self.record(run.id)), run)
