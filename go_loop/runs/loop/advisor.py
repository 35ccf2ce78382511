"""Answering a case, by the person or by their advisor command."""

import json
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from go_loop.engine import budget, events
from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.run import Run
from go_loop.engine.statuses import OPEN
from go_loop.engine.transitions import unpark
from go_loop.runs.transaction import edit
from go_loop.snags.cases import MAX_ADVICE, Case, advice_on, give_advice
from go_loop.snags.routing import read_routes, send_webhooks
from go_loop.store.records import Records
from go_loop.system.child import Job, run_with_input
from go_loop.system.stopping import Stop


def advise(records: Records, run: Run, case: Case, text: str, source: str) -> None:
    give_advice(records, run, case, text, source)
    with edit(records, run.id) as stored:
        take_in_advice(records, stored)
    # The advice is already saved, so a config that is now broken must not fail this.
    with suppress(Refusal):
        send_webhooks(case, "advised", records.folder(run.id) / "webhook.log")


def take_in_advice(records: Records, run: Run) -> None:
    """Move new advice into the record, which un-parks its story."""
    for step in run.having(*OPEN):
        progress = run.steps[step.id]
        for case_id in (each for each in progress.snag.cases if each not in progress.snag.advice):
            with suppress(Refusal):  # a damaged advice file is no advice
                if advice := advice_on(records, run.id, case_id):
                    progress.snag.advice[case_id], run.ending.advised = advice.text, not run.running
                    if advice.source == "person":
                        progress.snag.advised_by_person.append(case_id)
                    unpark(progress)
                    run.events.append(events.advised(step.id, case_id, advice.source))


def consult(records: Records, run: Run, case: Case, stop: Stop) -> None:
    advisor = next((each for each in read_routes()[0] if each.takes(case)), None)
    if not advisor or advice_on(records, run.id, case.id):
        return
    if len(run.steps[case.step_id].snag.cases) > advisor.max_cases:
        raise Refusal(f"the story has used its {advisor.max_cases} advisor cases (max_cases).")
    if reason := budget.exhausted(run, time.time()):
        raise Refusal(f"{reason}.")
    records.remark(run.id, f"{case.public}. Asking the advisor.", case.step_id)
    env = {"GO_LOOP_USD_LEFT": f"{budget.usd_left(run):.4f}"} if run.budget.limit.usd else {}
    with tempfile.TemporaryDirectory() as outside_the_project:
        question = json.dumps(asdict(case), ensure_ascii=False, indent=1)
        logs = records.folder(run.id) / "cases" / f"{case.id}.advisor"
        job = Job(question, Path(outside_the_project), logs, advisor.timeout_seconds, stop, env=env)
        reply = run_with_input(["/bin/sh", "-c", advisor.command], job)
    text, usd, failed = _read(reply.output)
    with edit(records, run.id) as stored:
        stored.budget.spent.usd += usd
    if stop():
        raise Interrupted
    if reply.exit_status is None:
        raise Refusal(f"the advisor passed its deadline of {advisor.timeout_seconds}s.")
    if reply.exit_status or failed:
        raise Refusal(f"the advisor failed: {(reply.errors or text)[-300:]}")
    advise(records, stored, case, text.strip()[:MAX_ADVICE], "advisor")


def _read(output: str) -> tuple[str, float, bool]:
    """Advice is plain text, or the JSON result of `claude -p`, which also gives its cost."""
    with suppress(ValueError, TypeError, KeyError, StopIteration):
        result = json.loads(output)
        if isinstance(result, list):  # all its events, if the person has "verbose" set
            result = next(each for each in reversed(result) if "total_cost_usd" in each)
        usd = max(0.0, float(result["total_cost_usd"]))
        return str(result.get("result", "")), usd, bool(result.get("is_error"))
    return output, 0, False
