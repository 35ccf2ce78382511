"""The runs of one repository. A run's record is the authority; every other file follows it."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from go_loop.engine import events
from go_loop.engine.budget import leave_out
from go_loop.engine.errors import Refusal
from go_loop.engine.events import Event
from go_loop.engine.paths import log_path
from go_loop.engine.run import Run
from go_loop.store import codec, event_log, progress_log, state_file
from go_loop.store.clock import time_not_worked
from go_loop.store.files import append_line, locked, stamp, timestamp, write_atomic
from go_loop.store.place import END_NOTICE_FILE, STATE_FILE, Place, locate, run_folder

Listener = Callable[[Event], None]


class Records:
    def __init__(self, place: Place, listener: Listener = lambda _: None) -> None:
        self.place, self.store, self.listener = place, place.store, listener
        self._decoded: dict[str, tuple[str, Run]] = {}  # By id, each with its file's stamp.

    def folder(self, run_id: str) -> Path:
        return run_folder(self.store, run_id)

    def record(self, run_id: str) -> Path:
        return self.folder(run_id) / "run.json"

    def baseline(self, run_id: str) -> Path:
        return self.folder(run_id) / "baseline.json"

    def lacks_baseline(self, run: Run) -> bool:
        """Whether a baseline has yet to be taken.

        A goal gets its baseline when its criteria are first checked.
        """
        needs_one = run.has_tests_to_guard and not run.plan.criteria
        return needs_one and not self.baseline(run.id).exists()

    def lock(self) -> AbstractContextManager[bool]:
        return locked(self.store / "lock")

    def load(self, run_id: str) -> Run:
        run = codec.decode(Run, self.record(run_id))
        is_timed = run.budget.clock and run.updated_at_monotonic
        if is_timed and (seconds := time_not_worked(run.updated_at, run.updated_at_monotonic)):
            leave_out(run, seconds)
        return run

    def peek(self, run_id: str) -> Run:
        """The run, for reading only. While its file is unchanged, it is not decoded again."""
        known, now = self._decoded.get(run_id), stamp(self.record(run_id))
        if not known or known[0] != now:
            self._decoded[run_id] = known = now, self.load(run_id)
        return known[1]

    def newest_first(self) -> Iterator[Run]:
        """Every run that can be read. A damaged one must not hide the others."""
        records = sorted(self.store.glob("runs/*/run.json"), key=lambda p: -p.stat().st_mtime_ns)
        for record in records:
            with suppress(Refusal):
                run = self.peek(record.parent.name)
                yield self.load(run.id) if run.running else run  # A caller may mark it as ended.

    def save(self, run: Run, prompt: str = "") -> None:
        """Call with the lock held. A live run's state file shows the `prompt`."""
        if self._needs_masking(run):
            self._mask(run)
        news, run.events = run.events, []
        run.updated_at, run.updated_at_monotonic = time.time(), time.monotonic()
        rows, run.log_rows = [{"ts": timestamp(), **row} for row in run.log_rows], []
        text, path = codec.encode(run), self.record(run.id)
        # The rows are first saved in the record, so that a crash loses none.
        write_atomic(path, f'{text[:-1]}, "log_rows": {json.dumps(rows)}}}' if rows else text)
        if run.running:
            self._write_state_file(run, prompt)
        if rows:
            progress_log.append(Path(log_path(run)), rows)
            write_atomic(path, text)
        self._decoded[run.id] = stamp(path), run
        for event in news:
            self.announce(run.id, event)

    def _needs_masking(self, run: Run) -> bool:
        """The search for secrets walks the tree, which a plain re-feed has no time for."""
        is_new = not self.record(run.id).exists()
        return is_new or bool(run.log_rows) or any(map(events.needs_masking, run.events))

    def _mask(self, run: Run) -> None:
        from go_loop.store.secrets import remember, secrets_of

        secrets = secrets_of(run, self.folder(run.id))
        remember(secrets, self.folder(run.id))
        run.events = secrets.mask_all(run.events)
        run.log_rows = secrets.mask_all(run.log_rows)

    def _write_state_file(self, run: Run, prompt: str) -> None:
        path, view = state_file.path_of(run), state_file.render(run, prompt)
        if not path.is_file() or path.read_bytes() != view.encode(errors="replace"):
            self._hide_from_git(locate(Path(run.root)))
            write_atomic(path, view, durable=False)

    def _hide_from_git(self, place: Place) -> None:
        if not (self.store / ".gitignore").exists():  # for a store in the tree, outside git so far
            write_atomic(self.store / ".gitignore", "*\n")
        if place.common_dir:
            exclude = place.common_dir / "info/exclude"
            present = exclude.read_bytes().splitlines() if exclude.is_file() else []
            for pattern in (f"/{STATE_FILE}", f"/{END_NOTICE_FILE}", "*.go-loop-draft"):
                if pattern.encode() not in present:
                    append_line(exclude, pattern)
        elif not (ignore := place.state_file.with_name(".gitignore")).exists():
            ours = (ignore, place.state_file, place.end_notice_file)  # in case of a `git init`
            write_atomic(ignore, "".join(f"/{file.name}\n" for file in ours))

    def announce(self, run_id: str, event: Event) -> None:
        event = events.as_kept(event)
        event_log.append(self.folder(run_id), event)
        self.listener(event)

    def remark(self, run_id: str, text: str, step_id: str = "") -> None:
        self.announce(run_id, events.remark(text, step_id))
