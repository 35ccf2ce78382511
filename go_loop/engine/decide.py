"""Judging one turn: the step passes, goes back to the agent, or has hit a snag."""

from go_loop.engine import stuck, tags
from go_loop.engine.acceptance import accept
from go_loop.engine.facts import Facts, Turn
from go_loop.engine.gaps import Gap, checks_of, gaps, unexcused
from go_loop.engine.plan import Step
from go_loop.engine.run import SETTLED, Run, tagged
from go_loop.engine.text import some
from go_loop.engine.transitions import end_turn

MAX_NOTES = 20
MAX_TAG_CHARACTERS = 2000


def _said(turn: Turn, tag: str) -> str:
    return " ".join(tags.contents(turn.message, tag))[:MAX_TAG_CHARACTERS]


def claims_done(run: Run, turn: Turn) -> bool:
    """Whether a prompt's one step is claimed. A goal is checked whatever the agent says."""
    promised = tags.promised(turn.message, run.settings.completion_promise)
    is_claim = run.plan.mode == "generic" and promised and not _said(turn, "blocked")
    return is_claim or run.plan.mode == "goal"


def passing(run: Run, step: Step, turn: Turn, facts: Facts) -> list[Step]:
    """The current step if it passes, and with it any further stories done in the same turn."""
    waiver = _said(turn, "waiver")
    gave_up = _said(turn, "blocked") and run.plan.mode != "goal"
    if gave_up or facts.suite is None or unexcused(run, gaps(run, step, facts), waiver):
        return []
    passed = [step]
    settled = {step.id, *(done.id for done in run.having(*SETTLED))}
    waiting = [other for other in run.having("pending") if other.id in facts.commits]
    while able := [other for other in waiting if settled.issuperset(other.needs)]:
        ids = {other.id for other in able}
        waiting = [other for other in waiting if other.id not in ids]
        good = [other for other in able if not unexcused(run, gaps(run, other, facts), waiver)]
        passed += good
        settled.update(other.id for other in good)
    return passed


def decide(run: Run, step: Step, turn: Turn, facts: Facts, now: float) -> None:
    progress = run.steps[step.id]
    end_turn(progress, now)
    progress.unjudged, progress.outages, run.retry_at = False, 0, 0
    notes = [note[:MAX_TAG_CHARACTERS] for note in tags.contents(turn.message, "note")]
    # For a standing task, such as watching something, learning is the work.
    is_standing = run.plan.mode == "generic" and not run.settings.completion_promise
    if is_standing and not set(notes) <= set(run.notes):
        progress.fingerprint = ""
    run.notes = list(dict.fromkeys(run.notes + notes))[-MAX_NOTES:]
    _report_checks(run, step, facts)
    if passed := passing(run, step, turn, facts):
        for each in passed:
            accept(run, each, _said(turn, "waiver"), facts)
        run.final_passed = bool(facts.final)
        return
    rejection = _send_back(run, step, turn, facts)
    promise = run.settings.completion_promise * (run.plan.mode == "generic" and not rejection)
    if miss := tags.near_miss(turn.message, promise):
        progress.feedback.append(miss)
    if turn.counted:
        stuck.observe(run, progress, turn, facts.fingerprint, rejection)
        _look_for_snag(run, step, turn)


def _report_checks(run: Run, step: Step, facts: Facts) -> None:
    for check in checks_of(step, facts):
        advice = "; raise --verify-timeout if it needs longer" if check.timed_out else ""
        run.tell("check", f"{check.name}: {check.outcome} ({check.seconds:g}s){advice}", step.id)
    for remark in facts.suite.remarks if facts.suite else []:
        run.tell("remark", remark, step.id)


def _send_back(run: Run, step: Step, turn: Turn, facts: Facts) -> list[str]:
    """Set the feedback for the next turn, and return it if a claim was rejected."""
    progress, waiver = run.steps[step.id], _said(turn, "waiver")
    missing = unexcused(run, gaps(run, step, facts), waiver)
    if run.settings.strict and waiver and any(gap.mark for gap in missing):
        missing.append(Gap("This run is --strict: it accepts no waiver."))
    progress.feedback = [gap.text for gap in missing]
    progress.checks = checks_of(step, facts) or progress.checks  # a case wants the last failure
    if not progress.feedback or (facts.suite is None and not facts.objections):
        return []
    headlines = " ".join(text.partition("\n")[0] for text in progress.feedback)
    subject = f"story {tagged(step.id)}" if run.plan.mode == "prd" else "the work"
    run.tell("rejected", f"{subject} is not done: {headlines}", step.id)
    run.log(step.id, "FAILED", headlines)
    is_claim = run.plan.mode != "prd" or step.id in facts.flagged or facts.objections
    return progress.feedback if is_claim else []


def _look_for_snag(run: Run, step: Step, turn: Turn) -> None:
    progress, reason = run.steps[step.id], _said(turn, "blocked")
    if turn.denied and (reason or progress.streaks.unchanged):
        denied = some(list(dict.fromkeys(turn.denied)), 10)
        reason = f"{reason or 'nothing changed'}; these were denied: {denied}"
    if reason:
        progress.snag, progress.reason = "blocked", reason
    elif reason := stuck.why_stuck(run, progress):
        progress.snag, progress.reason = "stuck", reason
    if progress.snag:  # the reason is confidential, and the log gets committed
        run.log(step.id, "BLOCKED", f"{progress.snag}; `go-loop snag list` has its case")
