"""Each attempt at a story, read back from the run's events."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from go_loop.engine.tags import for_a_reader
from go_loop.engine.text import some, tagged

AttemptOutcome = Literal[
    "under way", "passed", "answered", "sent back", "not finished", "snag", "interrupted"
]
_OUTCOMES: dict[str, AttemptOutcome] = {
    "passed": "passed",
    "answered": "answered",
    "rejected": "sent back",
    "snag": "snag",
}
# No report shows the words of a story's other attempts, so they are not kept in memory.
_FIRST_WITH_WORDS = 10
_LAST_WITH_WORDS = 20


@dataclass(slots=True)
class Attempt:
    step_id: str
    began: float
    ended: float
    outcome: AttemptOutcome = "under way"
    said: str = ""
    said_blocked: bool = False  # Then what it said is confidential.
    feedback: list[str] = field(default_factory=list)  # What the agent was told afterwards.
    doing: str = "working"  # Its latest tool call or check.
    after: list[str] | None = None  # The story's last commits before it. Older events do not say.

    @property
    def seconds(self) -> float:
        return self.ended - self.began


class History:
    def __init__(self, events: Iterable[dict[str, Any]], now: float, is_running: bool) -> None:
        self.attempts: list[Attempt] = []
        self.last_words: dict[str, str] = {}  # By the id of the step, as is the next.
        self._latest: dict[str, Attempt] = {}
        self._open: dict[str, Attempt] = {}
        self._by_step: dict[str, list[Attempt]] = {}
        for event in events:
            with suppress(KeyError, TypeError, ValueError):  # A damaged line must hide no other.
                self._take(event, str(event["kind"]), str(event["step"]), _time_of(event))
        if not is_running:
            self._interrupt(*self._open)
        for attempt in self._open.values():
            attempt.ended = max(now, attempt.began)

    def _take(self, event: dict[str, Any], kind: str, step_id: str, at: float) -> None:
        if kind != "start":  # After a crash, the time until the resume was not spent working.
            for attempt in self._open.values():
                attempt.ended = max(at, attempt.began)
        if kind in ("start", "ended"):
            self._interrupt(*self._open)
        elif kind in ("skipped", "accepted"):
            self._interrupt(step_id)
        elif kind == "iteration":
            self._interrupt(step_id)
            self.attempts.append(attempt := Attempt(step_id, at, at, after=event.get("after")))
            self._open[step_id] = self._latest[step_id] = attempt
            self._by_step.setdefault(step_id, []).append(attempt)
            self._forget_old_words(step_id)
        elif kind in ("tool", "check_started", "waiting", "activity"):
            self._note_activity(str(event["text"]), event.get("batch") or [step_id])
        elif kind == "turn_ended" or kind in _OUTCOMES:
            self._conclude(event, kind, step_id)

    def _note_activity(self, text: str, step_ids: list[str]) -> None:
        if step_ids == [""] and len(self._open) == 1:  # A session's tool calls name no step.
            step_ids = list(self._open)
        for step_id in self._open.keys() & step_ids:
            others = [tagged(other) for other in step_ids if other != step_id]
            self._open[step_id].doing = (
                f"{text}, in a batch with {some(others)}" if others else text
            )

    def _forget_old_words(self, step_id: str) -> None:
        attempts = self._by_step[step_id]
        if len(attempts) <= _FIRST_WITH_WORDS + _LAST_WITH_WORDS:
            return
        old = attempts[-_LAST_WITH_WORDS - 1]
        old.feedback = []
        old.doing = ""
        # The page withholds last words by the attempt in which they were said.
        if old.said is not self.last_words.get(step_id):
            old.said = ""

    def _conclude(self, event: dict[str, Any], kind: str, step_id: str) -> None:
        raw = str(event.get("said", ""))
        said = for_a_reader(raw)
        if raw:
            self.last_words[step_id] = said
        self._open.pop(step_id, None)
        attempt = self._latest.get(step_id)
        if attempt and kind == "turn_ended" and attempt.outcome not in ("under way", "interrupted"):
            del self._latest[step_id]  # The work was looked at again, with no new attempt.
        elif attempt:
            attempt.outcome = _OUTCOMES.get(kind, "not finished")
            if kind == "turn_ended":
                attempt.said = said or attempt.said
                attempt.said_blocked |= "<blocked>" in raw
                attempt.feedback = list(map(str, event["feedback"]))
            elif kind == "rejected" and not attempt.feedback:  # From an earlier version.
                attempt.feedback = [str(event["text"])]

    def _interrupt(self, *step_ids: str) -> None:
        for step_id in step_ids:
            if attempt := self._open.pop(step_id, None):
                attempt.outcome = "interrupted"


def _time_of(event: dict[str, Any]) -> float:
    if "at" in event:
        return float(event["at"])
    return datetime.strptime(event["ts"], "%Y-%m-%dT%H:%M:%S%z").timestamp()


def attempt_of_each(shas: list[str], attempts: list[Attempt]) -> dict[str, int]:
    """For each of a story's commits, oldest first, the number of the attempt that made it."""
    if any(attempt.after is None for attempt in attempts):
        return {}
    numbers: dict[str, int] = {}
    ends = {sha: end for end, sha in enumerate(shas, 1)}
    # An attempt's commits are those that the next one found, unless they were amended since.
    for number, following in enumerate(attempts[1:], 1):
        end = max((ends.get(sha, 0) for sha in following.after or ()), default=0)
        numbers |= dict.fromkeys(shas[len(numbers) : end], number)
    return numbers | dict.fromkeys(shas[len(numbers) :], len(attempts))


class Bar(NamedTuple):
    attempt: Attempt
    start: float  # In seconds of working time.


class Timeline(NamedTuple):
    lanes: list[list[Bar]]  # One for each attempt that was under way at the same time.
    seconds: float


def timeline(attempts: list[Attempt]) -> Timeline:
    """Lay the attempts out in time.

    Stretches in which nothing ran, such as a night between a pause and a resume, are left out.
    """
    lanes: list[list[Bar]] = []
    idle = busy_until = 0.0
    for attempt in attempts:
        idle += max(0, attempt.began - busy_until)
        busy_until = max(busy_until, attempt.ended)
        free = [lane for lane in lanes if lane[-1].attempt.ended <= attempt.began]
        own = [lane for lane in free if lane[-1].attempt.step_id == attempt.step_id]
        if not free:
            lanes.append([])
        (own or free or lanes[-1:])[0].append(Bar(attempt, attempt.began - idle))
    return Timeline(lanes, busy_until - idle)
