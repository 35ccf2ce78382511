"""One read-only question to the run's reviewer: a prompt and a schema in, a JSON object out."""

import json
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from go_loop.backends.registry import reviewer_for
from go_loop.engine import events, subscription
from go_loop.engine.budget import can_wait_for, usd_left
from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.events import Event
from go_loop.engine.run import Run, Usage, Window
from go_loop.engine.turn import Failure
from go_loop.engine.turn_ending import MOST_FAILURES, seconds_to_wait
from go_loop.store.files import dated_name
from go_loop.system.child import Job
from go_loop.system.stopping import Stop, wait

Schema = dict[str, object]


class Question(NamedTuple):
    topic: str  # As the person sees it: "running the review".
    prompt: str
    schema: Schema
    step_id: str = ""


class Asker(NamedTuple):
    run: Run
    folder: Path  # The model may read the files in it.
    logs: Path
    stop: Stop
    announce: Callable[[Event], None]
    costs: list[Usage]  # Each call adds its own, also one that fails or is cancelled.

    def ask(self, question: Question) -> dict[str, Any]:
        """Empty if the answer holds no JSON. Waits out an outage. A fault raises a `Refusal`."""
        failures: list[Failure] = []
        while True:
            self._keep_within_usage(question)
            job = self._job(question)
            self.announce(events.check_started(question.topic))
            outcome = reviewer_for(self.run.settings).review(job, question.schema)
            self.costs.append(outcome.usage)
            if self.stop():
                raise Interrupted
            if not outcome.problem:
                return object_in(outcome.turn.message)
            seconds = 0.0
            if outcome.turn.failure:
                failures.append(outcome.turn.failure)
                seconds = self._seconds_to_wait(failures)
            if not seconds:
                raise Refusal(f"the reviewer failed: {outcome.problem}")
            if self._window_above_limit():  # The next round waits for it, or gives up.
                continue
            self.announce(events.waiting(seconds, outcome.problem))
            wait(seconds, self.stop)

    def _window_above_limit(self) -> Window | None:
        if not reviewer_for(self.run.settings).reports_usage:
            return None
        return subscription.window_above_limit(self.run, time.time(), self.costs)

    def _keep_within_usage(self, question: Question) -> None:
        """Wait for a reset, or leave the question to a resume. No work passes for lack of usage."""
        window = self._window_above_limit()
        if not window:
            return
        now = time.time()
        if not can_wait_for(self.run, window, now):
            cause = subscription.above_limit_in_words(self.run, window)
            self.announce(events.remark(f"{question.topic} is put off: {cause}"))
            raise Interrupted
        self.announce(subscription.waiting_for(self.run, window, now))
        wait(window.resets_at - now, self.stop)

    def _job(self, question: Question) -> Job:
        usd = usd_left(self.run) - sum(usage.usd for usage in self.costs)
        if usd <= 0:
            raise Refusal("the money is spent (--max-usd).")
        return Job(
            prompt=question.prompt,
            folder=self.folder,
            logs=self.logs / f"{dated_name()}-review",
            timeout=self.run.settings.verify_timeout,
            stop=self.stop,
            model=self.run.settings.reviewer_model,
            usd=usd,
            env={"GO_LOOP_HEADLESS": "1", "GO_LOOP_STEP": question.step_id},
            run_tag=self.run.process_tag,
        )

    def _seconds_to_wait(self, failures: list[Failure]) -> float:
        # No iteration is spent on a review, so its paid tries need a bound of their own.
        if sum(failure.after_work for failure in failures) >= MOST_FAILURES:
            return 0
        # A session has just had its own answer from the API. If a hook cannot even connect, it
        # probably lacks some of the session's settings, and waiting would not help.
        if self.run.holder.driver == "session" and not failures[-1].had_answer:
            return 0
        return seconds_to_wait(self.run.settings, failures[-1], len(failures), time.time())


def object_in(text: str) -> dict[str, Any]:
    """Models like to put a code fence or a sentence around JSON."""
    with suppress(ValueError, RecursionError):
        answer: dict[str, Any] = json.loads(text[text.index("{") : text.rindex("}") + 1])
        return answer
    return {}


def object_of(fields: Mapping[str, object], optional: Collection[str] = ()) -> Schema:
    """The schema of an object with these fields and no others."""
    return {
        "type": "object",
        "properties": fields,
        "required": [name for name in fields if name not in optional],
        "additionalProperties": False,
    }
