"""Asking the reviewer."""

import json
import time
import zlib
from itertools import count

from go_loop.backends.registry import reviewer_for
from go_loop.engine import events
from go_loop.engine.budget import usd_left
from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.review import Review
from go_loop.engine.run import Run
from go_loop.engine.text import one_line
from go_loop.engine.transitions import seconds_to_wait
from go_loop.engine.turn import ApiError
from go_loop.gates.gate import Claim
from go_loop.gates.reviewer.answer import SCHEMA, read_findings
from go_loop.gates.reviewer.changes import Changes
from go_loop.gates.reviewer.prompt import criteria_of, review_prompt
from go_loop.store.files import dated_name
from go_loop.system.child import Job
from go_loop.system.stopping import wait


def review_work(claim: Claim, earlier: Review) -> Review:
    changes, criteria = Changes(claim), criteria_of(claim)
    work = f"{changes.digest()} {zlib.crc32(json.dumps(criteria).encode()):08x}"
    if earlier.findings and earlier.work == work:
        return earlier
    try:
        answer = _ask(claim, review_prompt(claim, changes.diff(), earlier))
    except Refusal as refusal:
        return Review(problem=one_line(str(refusal)))
    findings = read_findings(answer, criteria, changes.has_place)
    return Review(work, findings, "" if findings else "the reviewer gave no verdict.")


def _ask(claim: Claim, prompt: str) -> str:
    run, bench = claim.run, claim.bench
    for attempt in count(1):
        usd = usd_left(run) - sum(usage.usd for usage in bench.review_costs)
        if usd <= 0:
            raise Refusal("the money is spent (--max-usd).")
        bench.announce(events.check_started("the review"))
        job = Job(
            prompt,
            bench.tree,
            bench.logs / f"{dated_name()}-review",
            run.settings.verify_timeout,
            bench.stop,
            run.settings.reviewer_model,
            usd,
            env={"GO_LOOP_HEADLESS": "1", "GO_LOOP_STEP": claim.step.id},
            run_mark=run.process_mark,
        )
        outcome = reviewer_for(run.settings).review(job, SCHEMA)
        bench.review_costs.append(outcome.usage)
        if bench.stop():
            raise Interrupted
        if not (seconds := _seconds_to_wait(run, outcome.api_error, attempt)):
            break
        bench.announce(events.waiting(seconds, outcome.failure))
        wait(seconds, bench.stop)
    if outcome.failure:
        raise Refusal(f"the reviewer failed: {outcome.failure}")
    return outcome.turn.message


def _seconds_to_wait(run: Run, error: ApiError | None, attempt: int) -> float:
    # A session has just had its own answer from the API. If a hook cannot even connect, it
    # probably lacks some of the session's settings, and waiting would not help.
    if not error or (run.holder.driver == "session" and not error.had_answer):
        return 0
    return seconds_to_wait(run.settings, error, attempt, time.time())
