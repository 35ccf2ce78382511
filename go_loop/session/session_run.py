"""The run that this session holds."""

import os
import time
from pathlib import Path

from go_loop.engine.budget import seconds_left
from go_loop.engine.events import FOR_THE_LOG, Event
from go_loop.engine.paths import moved
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.statuses import RunStatus
from go_loop.engine.turn import Turn
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.runs.loop.iteration import follow_up
from go_loop.runs.loop.judge import judge_turn
from go_loop.runs.loop.waiting import watcher
from go_loop.session import transcript
from go_loop.session.answers import Json
from go_loop.session.memory import Memory, places_of
from go_loop.store import end_notice
from go_loop.store.files import stamp, timestamp
from go_loop.store.place import Place, locate, run_id_in
from go_loop.store.records import Listener, Records
from go_loop.system.stopping import Stop, on_signals, was_signalled

_ENDINGS: dict[str, RunStatus] = {"cancel-go": "cancelled", "go-pause": "paused"}
STEERING = {"go-add", "go-tell", "go-reload"}
_COMMANDS = ("go", *_ENDINGS, *STEERING, "go-status", "go-help", "go-advise", "go-agent")
DISPLACED = "go-loop was stopped in this session, and resumed somewhere else."
_NOT_SHOWN = (*FOR_THE_LOG, "tool", "check_started", "baseline_started", "iteration")


class SessionRun:
    def __init__(self, handle: RunHandle, payload: Json) -> None:
        self.handle = handle
        self.payload = payload
        self.memory = Memory(handle.folder)

    @property
    def run(self) -> Run:
        return self.handle.run

    def place(self) -> Place:
        """The working tree being changed: the agent may have entered a worktree."""
        here = locate(Path(self.payload.get("cwd") or self.run.tree))
        if here.common_dir and here.common_dir == self.handle.records.place.common_dir:
            return here
        return locate(Path(self.run.tree if os.path.isdir(self.run.tree) else self.run.root))

    def catch_up(self) -> None:
        """Update the run with what this hook knows: the tree, the host's process, an answer."""
        self.note_answer()
        tree = str(self.place().root)
        holder = self.handle.holder
        if not holder.pid and os.environ.get("CLAUDE_PID"):  # The run began in the sandbox.
            from go_loop.runs.lookup import session_holder

            holder = session_holder(holder.name)
        if tree != self.run.tree or holder != self.handle.holder:
            with self.handle.edit() as run:
                if run.holder == self.handle.holder:
                    run.tree = tree
                    run.holder = self.handle.holder = holder

    def note_answer(self) -> None:
        """Work goes on, so the person has answered any question or permission prompt."""
        if self.run.waits_for_person:
            with self.handle.edit() as run:
                if run.holder == self.handle.holder:
                    run.waits_for_person = False

    def watched(self) -> dict[str, str]:
        """The files whose change a tool call's hook must look into, each with its role."""
        files = {str(self.handle.records.place.state_file): "state"}
        place = self.place()
        plan = kind_of(self.run).watched_plan(self.run)
        if plan and place.git_dir:
            files[moved(self.run, plan, str(place.root))] = "prd"
            # One of these files changes with every commit, however git stores its refs.
            for name in ("logs/HEAD", "COMMIT_EDITMSG", "reftable/tables.list"):
                files[str(place.git_dir / name)] = "head"
        return files

    def note_all_seen(self, used_tools: bool) -> None:
        """Remember the watched files.

        Until one changes, a tool call's hook need not load the run.
        """
        now = time.time()
        self.memory.keep(
            session=self.handle.holder.name,
            turn=self.payload.get("prompt_id"),
            cwd=self.payload.get("cwd"),
            used_tools=used_tools,
            timer=None,
            since=timestamp(self.run.budget.clock),
            until=int(now + min(seconds_left(self.run, now), 86_400)),
            stamps={path: stamp(Path(path)) for path in self.watched()},
        )

    def typed(self) -> list[str]:
        """go-loop's commands among what the person has typed during this turn."""
        waiting = transcript.queued(
            self.payload.get("transcript_path"), timestamp(self.run.budget.clock)
        )
        return [command for text in waiting if (command := command_in(text))]

    def _typed_ending(self) -> RunStatus | None:
        return next((_ENDINGS[each] for each in self.typed() if each in _ENDINGS), None)

    def _was_broken_off(self) -> bool:
        return bool(self.is_another_turn()) and not self.payload.get("agent_id")

    def obey_the_person(self) -> bool:
        """End the run if they typed so or pressed Esc, and say whether it has ended."""
        if status := self._typed_ending():
            from go_loop.runs.lifecycle.controls import halt

            halt(self.handle, status)
        elif self._was_broken_off():
            self.end("paused", "you interrupted it")
        return not self.run.running

    def is_another_turn(self) -> bool | None:
        """Whether the person has begun a new turn, which is the only sign of an early Esc.

        None if either turn is unknown.
        """
        turn = self.memory.known.get("turn")
        this_turn = self.payload.get("prompt_id")
        return bool(turn != this_turn) if turn and this_turn else None

    def end(self, status: RunStatus, reason: str) -> None:
        self.handle.end(status, reason)
        self._finish()

    def _finish(self) -> None:
        from go_loop.runs.lifecycle.finish import finish
        from go_loop.system.processes import end_tagged

        run = self.handle.reload()
        if not run.running and run.holder == self.handle.holder:
            end_tagged(run.process_tag)  # A hook that was killed may have left its check running.
        finish(self.handle)

    def stopper(self) -> Stop:
        """Esc and a closed terminal reach a hook as a signal."""
        signalled = on_signals()

        def person_wants_out() -> bool:
            return signalled() or bool(self._typed_ending()) or self._was_broken_off()

        return watcher(self.handle, person_wants_out)

    def record_why_stopped(self) -> None:
        """Call after the `stopper` has interrupted something."""
        stored = self.handle.end_if_due()
        if self.handle.holds(stored) and not self.obey_the_person():
            self.end("paused", "the checks were interrupted")

    def judge_turn(self, step: Step, turn: Turn, stop: Stop) -> None:
        judgement = judge_turn(self.handle, step, turn, stop)
        follow_up(self.handle, judgement, stop)

    def status_if_asked(self) -> list[str]:
        """Answer a waiting /go-status now, once."""
        asked = self.typed().count("go-status")
        before = self.memory.known.get("asked", 0)
        self.memory.keep(asked=asked)
        return [self._summary()] if asked > before else []

    def _summary(self) -> str:
        from go_loop.engine.summaries import summary

        return summary(self.run, time.time())

    def ending_summary(self, agent_went_on: bool = False) -> str:
        """How the run ended. Call when the turn ends with it."""
        from go_loop.runs.lifecycle.finish import tidy

        place = self.handle.records.place
        run = self.handle.reload()
        if not run.running and not self.payload.get("agent_id"):
            if run.ending.tidied and agent_went_on and place.end_notice_file.exists():
                tidy(self.handle)
            self._finish()
            if was_signalled():  # the host shows nothing of a hook that it has stopped
                end_notice.leave(run)
            else:
                take_end_notice(self.payload)
        self.handle.reload()
        return self._summary()


def command_in(text: str) -> str:
    """The name of the go-loop command that a typed line is, if it is one."""
    words = text.replace("/go-loop:", "/", 1).split()
    name = words[0][1:] if words and words[0].startswith("/") else ""
    if name == "go" and "--reload" in words:
        return "reload"
    return name if name in _COMMANDS else ""


def has_typed_an_ending(payload: Json, since: float) -> bool:
    """For a start, which has no run yet."""
    waiting = transcript.queued(payload.get("transcript_path"), timestamp(since))
    return any(command_in(text) in _ENDINGS for text in waiting)


def collector(lines: list[str]) -> Listener:
    def collect(event: Event) -> None:
        if event["kind"] not in _NOT_SHOWN:
            lines.append(str(event["text"]))

    return collect


def run_of_session(payload: Json, lines: list[str] | None = None) -> SessionRun | None:
    """The session's run, live or just ended. What happens to it is added to `lines`."""
    for place in places_of(payload):
        records = Records(place, collector([] if lines is None else lines))
        run = _pointed_at(records)
        if run and (run.holder.driver, run.holder.name) == ("session", payload["session_id"]):
            return SessionRun(RunHandle(records, run), payload)
    return None


def take_end_notice(payload: Json) -> bool:
    """Whether an end notice was left for this session.

    A subagent's hook leaves it in place for the main turn.
    """
    ours = [p for p in places_of(payload) if end_notice.session_id(p) == payload["session_id"]]
    for place in ours if not payload.get("agent_id") else []:
        place.end_notice_file.unlink(missing_ok=True)
    return bool(ours)


def _pointed_at(records: Records) -> Run | None:
    place = records.place
    run_id = run_id_in(place.state_file) or run_id_in(place.end_notice_file)
    if run_id and records.record(run_id).exists():
        runs = iter([records.peek(run_id)])
    elif place.state_file.exists():  # too damaged to say whose it is
        runs = (run for run in records.newest_first() if run.running)
    else:
        return None
    return next((run for run in runs if run.root == str(place.root)), None)
