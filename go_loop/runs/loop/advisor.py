"""Answering a case, by the person or by their advisor command."""

import json
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from go_loop.engine import budget, events
from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.statuses import DONE, OPEN
from go_loop.engine.transitions import unpark
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.snags.cases import MAX_ADVICE, Case, advice_on, give_advice
from go_loop.snags.delivery import send
from go_loop.snags.notices import case_notice
from go_loop.snags.routing import read_routes
from go_loop.system.child import Job, run_with_input
from go_loop.system.stopping import Stop


def status_of(handle: RunHandle, case: Case) -> str:
    run = handle.run
    if case.step_id not in run.steps or run.steps[case.step_id].status not in OPEN:
        return "expired"
    if not run.running and _passed_in_a_later_run(handle, run.step(case.step_id)):
        return "expired"
    return "advised" if advice_on(handle.folder, case.id) else "open"


def _passed_in_a_later_run(handle: RunHandle, step: Step) -> bool:
    run = handle.run
    for other in handle.records.newest_first():
        if other.updated_at <= run.started_at:
            break
        if other.plan.path != run.plan.path or other.started_at <= run.started_at:
            continue
        if any(done.id == step.id and done.title == step.title for done in other.having(*DONE)):
            return True
    return False


def advise(handle: RunHandle, case: Case, text: str, source: str) -> None:
    if status_of(handle, case) == "expired":
        raise Refusal(f"Case {case.id} has expired: its step passed or was dropped.")
    give_advice(handle.folder, case, text, source)
    with handle.edit() as run:
        take_in_advice(run, handle.folder)
    kind_of(run).show_prompt(handle)
    # The advice is already saved, so a config that is now broken must not fail this.
    with suppress(Refusal):
        send(case_notice(case, "advised"), handle.folder)


def take_in_advice(run: Run, run_folder: Path) -> None:
    """Call inside an edit. It moves new advice into the record, which un-parks its story."""
    for step in run.having(*OPEN):
        progress = run.steps[step.id]
        for case_id in progress.snag.cases:
            if case_id in progress.snag.advice:
                continue
            advice = None
            with suppress(Refusal):  # A damaged file is no advice.
                advice = advice_on(run_folder, case_id)
            if not advice:
                continue
            progress.snag.advice[case_id] = advice.text
            run.ending.advised = not run.running
            if advice.source == "person":
                progress.snag.advised_by_person.append(case_id)
            unpark(progress)
            run.events.append(events.advised(step.id, case_id, advice.source))


def consult(handle: RunHandle, case: Case, stop: Stop) -> None:
    run = handle.run
    advisors, _ = read_routes()
    advisor = next((each for each in advisors if each.takes(case.project, case.kind)), None)
    if not advisor or advice_on(handle.folder, case.id):
        return
    if len(run.steps[case.step_id].snag.cases) > advisor.max_cases:
        raise Refusal(f"the story has used its {advisor.max_cases} advisor cases (max_cases).")
    if reason := budget.exhausted(run, time.time()):
        raise Refusal(f"{reason}.")
    handle.remark(f"{case.public}. Asking the advisor.", case.step_id)
    env = {"GO_LOOP_USD_LEFT": f"{budget.usd_left(run):.4f}"} if run.budget.limit.usd else {}
    with tempfile.TemporaryDirectory() as outside_the_project:
        question = json.dumps(asdict(case), ensure_ascii=False, indent=1)
        logs = handle.folder / "cases" / f"{case.id}.advisor"
        job = Job(question, Path(outside_the_project), logs, advisor.timeout_seconds, stop, env=env)
        reply = run_with_input(["/bin/sh", "-c", advisor.command], job)
    text, usd, failed = _read(reply.output)
    with handle.edit() as stored:
        stored.budget.spent.usd += usd
    if stop():
        raise Interrupted
    if reply.exit_status is None:
        raise Refusal(f"the advisor passed its deadline of {advisor.timeout_seconds}s.")
    if reply.exit_status or failed:
        raise Refusal(f"the advisor failed: {(reply.errors or text)[-300:]}")
    advise(handle, case, text.strip()[:MAX_ADVICE], "advisor")


def _read(output: str) -> tuple[str, float, bool]:
    """Advice is plain text, or the JSON result of `claude -p`, which also gives its cost."""
    with suppress(ValueError, TypeError, KeyError, StopIteration):
        result = json.loads(output)
        if isinstance(result, list):  # all its events, if the person has "verbose" set
            result = next(each for each in reversed(result) if "total_cost_usd" in each)
        usd = max(0.0, float(result["total_cost_usd"]))
        return str(result.get("result", "")), usd, bool(result.get("is_error"))
    return output, 0, False
