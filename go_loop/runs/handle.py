"""The handle on a run. It is the only way to change one: nothing else locks or saves."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from go_loop.engine import events, transitions
from go_loop.engine.budget import seconds_left, time_is_spent, usage_is_spent
from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.events import Event
from go_loop.engine.paths import log_path
from go_loop.engine.run import Run
from go_loop.engine.statuses import RunStatus
from go_loop.store import codec, event_log, progress_log, state_file
from go_loop.store.files import locked, stamp, timestamp, write_atomic
from go_loop.store.place import Place
from go_loop.store.records import Records


class RunHandle:
    """One run and its files. Making a handle reads and writes nothing.

    A cancel needs the lock, so nothing slow may happen inside an edit: no git, no child process,
    no copying and no search of the tree. Find things out first, and then edit.
    """

    def __init__(self, records: Records, run: Run) -> None:
        self.records = records
        self.id = run.id
        self.run = run  # As this handle last loaded or saved it.
        self.holder = run.holder  # For whom it acts. Someone else may take the run over.
        self.folder = records.folder(run.id)
        self.record = records.record(run.id)
        self.baseline = self.folder / "baseline.json"
        self._loaded_stamp = ""

    @classmethod
    def load(cls, records: Records, run_id: str) -> "RunHandle":
        return cls(records, records.load(run_id))

    def reload(self) -> Run:
        self._loaded_stamp = stamp(self.record)
        run = self.records.load(self.id)
        self.run = run
        return run

    def peek(self) -> Run:
        """The run as it is stored now, for reading only. It is cheap while nothing changes."""
        return self.records.peek(self.id)

    def holds(self, run: Run) -> bool:
        """Whether this version of the run is live, and nobody has taken it over."""
        return run.running and run.holder == self.holder

    @contextmanager
    def edit(self) -> Iterator[Run]:
        """Lock the run, read it anew, take in the person's edits, yield it, and save it."""
        with ExitStack() as until_published:
            with _lock(self.records):
                run = self.records.load(self.id)
                situation = run.situation
                until_published.enter_context(self._publishing(fcntl.LOCK_SH))
                prompt = self._take_in_edits(run) if run.running else ""
                yield run
                try:
                    news = self._save(run, prompt)
                finally:  # Even on a full disk, an ended run must stop calling the hooks.
                    if not run.running:
                        state_file.remove(run)
            if situation in ("running", "waiting") and run.situation not in ("running", situation):
                self._tell_webhooks(run)
            self._publish(run, news)

    @contextmanager
    def edit_as_holder(self) -> Iterator[Run]:
        """Like `edit`, for a driver. It raises if the run has ended or was taken over."""
        with self.edit() as run:
            is_held = self.holds(run)
            if is_held:
                yield run
        if not is_held:
            raise Interrupted

    def make_folder(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o700)  # Prompts, the output of checks and cases are confidential.

    def take_over(self, drop_baseline: bool = False) -> bool:
        """Store `self.run`, which a start or a resume has prepared with no lock held.

        False, with nothing stored, if the record has changed since `reload`. It refuses if
        another run has the working tree, so of two starts that race, one wins.
        """
        from go_loop.runs.lookup import refuse_if_held

        run = self.run
        with _lock(self.records):
            if stamp(self.record) != self._loaded_stamp:
                return False
            refuse_if_held(self.records, Path(run.root), but_for=self.id)
            self.make_folder()
            if drop_baseline:
                self.baseline.unlink(missing_ok=True)
            news = self._save(run, prompt="")
        self.holder = run.holder
        self._publish(run, news)
        return True

    def end(self, status: RunStatus, reason: str) -> Run:
        """End the run, unless someone else has taken it over."""
        with self.edit() as run:
            if run.holder == self.holder:
                transitions.end(run, status, reason, time.time())
        return run

    def end_if_due(self) -> Run:
        """End the run if its time or usage is spent, or if the person said so in the state file."""
        with self.edit() as run:
            now = time.time()
            reason = time_is_spent(run) if seconds_left(run, now) <= 0 else usage_is_spent(run, now)
            if run.holder == self.holder and reason:
                transitions.end(run, "out_of_budget", reason, now)
        return run

    def show(self, prompt: str) -> None:
        """Put this prompt in the state file. Edits that the person made there are not replaced."""
        with _lock(self.records), suppress(FileNotFoundError, Refusal):
            run = self.peek()
            if run.running and not state_file.read_edits(run):
                state_file.write(run, prompt, self.records.store)

    def announce(self, event: Event) -> None:
        event = events.as_kept(event)
        event_log.append(self.folder, event)
        self.records.listener(event)

    def remark(self, text: str, step_id: str = "") -> None:
        self.announce(events.remark(text, step_id))

    def complete_log(self) -> None:
        """Append the log's rows that are only in the record so far, as after a crash."""
        self._publish(self.reload(), [])

    def await_last_events(self) -> None:
        """Wait until whoever has just changed the run has written its events."""
        with suppress(OSError), self._publishing(fcntl.LOCK_EX):
            pass

    def delete(self) -> None:
        from shutil import rmtree

        from go_loop.runs.lookup import is_live

        doomed = self.records.store / "deleted" / self.id
        rmtree(doomed.parent, ignore_errors=True)  # What an interrupted deletion left.
        doomed.parent.mkdir(exist_ok=True)
        with _lock(self.records):
            if is_live(self.records.load(self.id)):
                raise Refusal(f"Run {self.id} was resumed just now. Run clean again.")
            self.folder.rename(doomed)
        rmtree(doomed.parent)

    def _take_in_edits(self, run: Run) -> str:
        """Returns the prompt that the person left in the state file, if they changed the file."""
        try:
            edits = state_file.read_edits(run)
        except FileNotFoundError:
            transitions.end(run, "interrupted", "the state file was removed", run.updated_at)
            return ""
        except Refusal as problem:
            kept = state_file.set_aside(state_file.path_of(run), self.records.store)
            reason = f"the state file is damaged: {problem}; kept as {kept}"
            transitions.end(run, "interrupted", reason, time.time())
            return ""
        if not edits:
            return ""
        state_file.apply(edits, run)
        if not edits.active:
            transitions.end(run, "paused", "active: false in the state file", time.time())
        return edits.prompt

    def _save(self, run: Run, prompt: str) -> list[Event]:
        """Call with the lock held. Returns the events that wait to be published."""
        news = run.events
        run.events = []
        run.log_rows = [{"ts": timestamp(), **row} for row in run.log_rows]
        self._write_record(run)
        if run.running:
            state_file.write(run, prompt, self.records.store)
        self.run = run
        return news

    def _write_record(self, run: Run) -> None:
        """The log's new rows are first saved in the record, so that a crash loses none."""
        run.updated_at = time.time()
        run.updated_at_monotonic = time.monotonic()
        rows = run.log_rows
        run.log_rows = []
        text = codec.encode(run)
        run.log_rows = rows
        if rows:
            text = f'{text[:-1]}, "log_rows": {json.dumps(rows)}}}'
        write_atomic(self.record, text)
        self.records.note_saved(run)

    def _publish(self, run: Run, news: list[Event]) -> None:
        """Write the log's rows and the events, masked. Call with no lock held.

        The search for secrets walks the tree, which a plain re-feed has no time for.
        """
        if run.log_rows or any(map(events.needs_masking, news)):
            from go_loop.store.secrets import remember, secrets_of

            secrets = secrets_of(run, self.folder)
            remember(secrets, self.folder)
            news = secrets.mask_all(news)
            if run.log_rows:
                with _lock(self.records):
                    stored = self.records.load(self.id)
                    if stored.log_rows:  # Otherwise another process was quicker.
                        rows = secrets.mask_all(stored.log_rows)
                        progress_log.append(Path(log_path(stored)), rows)
                        stored.log_rows = []
                        self._write_record(stored)
                run.log_rows = []
        for event in news:
            self.announce(event)

    def _tell_webhooks(self, run: Run) -> None:
        """Only one edit ends a run or begins a wait, so each is told once, whoever caused it."""
        from go_loop.snags.delivery import send_ending

        try:
            send_ending(run, self.folder)
        except (Refusal, OSError) as problem:
            self.remark(f"No webhook was told: {problem}")

    @contextmanager
    def _publishing(self, mode: int) -> Iterator[None]:
        """Editors share a lock on the run's folder until their events are out."""
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, mode)
            yield
        finally:
            os.close(descriptor)


def free_the_tree(records: Records, place: Place) -> Path | None:
    """Clear away what ended runs left in a working tree. Returns where a state file is kept."""
    from go_loop.runs import lookup

    with _lock(records):
        lookup.refuse_if_held(records, place.root)
        if not lookup.session_needs_its_end_notice(records, place):
            place.end_notice_file.unlink(missing_ok=True)
        if not place.state_file.exists():
            return None
        return state_file.set_aside(place.state_file, records.store)


def _lock(records: Records) -> AbstractContextManager[bool]:
    return locked(records.store / "lock")
