"""What follows a snag: open a case, ask the advisor, then park the story or end the run."""

import time

from go_loop.engine import events, transitions
from go_loop.engine.errors import Refusal
from go_loop.engine.order import ready_without
from go_loop.engine.run import Run
from go_loop.engine.text import tagged
from go_loop.gates.gate import Claim
from go_loop.gates.registry import objections_to
from go_loop.runs.loop.advisor import consult, take_in_advice
from go_loop.runs.plan.plan_file import source_in
from go_loop.runs.transaction import edit_as_holder
from go_loop.snags import cases
from go_loop.snags.routing import send_webhooks
from go_loop.store.records import Records
from go_loop.system.notify import notify
from go_loop.system.stopping import Stop


def make_way(records: Records, run: Run, claim: Claim, stop: Stop) -> Run:
    """Park a story that has used its --max-attempts. If it cannot be parked, work on it goes on."""
    if not _can_park(records, run, claim):
        return run
    with edit_as_holder(records, run) as run:
        snag, limit = run.steps[claim.step.id].snag, run.settings.max_attempts
        snag.kind, snag.reason = "stuck", f"it is not done after {limit} attempts (--max-attempts)"
        run.log(claim.step.id, "BLOCKED", snag.reason)
    return handle_snag(records, run, claim, stop)


def handle_snag(records: Records, run: Run, claim: Claim, stop: Stop) -> Run:
    step = claim.step
    with edit_as_holder(records, run) as run:
        case, is_new = cases.open_case(records, run, step, claim.bench.before.head)
        reason = run.steps[step.id].snag.reason
        run.events.append(events.snagged(step.id, case.id, case.public, reason))
    try:
        if is_new:
            send_webhooks(case, "opened", records.folder(run.id) / "webhook.log")
        consult(records, run, case, stop)
    except Refusal as refusal:
        records.remark(run.id, f"No advice on case {case.id}: {refusal}", step.id)
    advised = cases.advice_on(records, run.id, case.id)
    parks = not advised and _can_park(records, run, claim)
    produced = claim.bench.produced()
    with edit_as_holder(records, run) as run:
        run.uncommitted.produced |= produced
        take_in_advice(records, run)
        if step.id not in run.steps or not run.steps[step.id].snag.kind:
            return run
        if parks:
            # Clear its mark, or the next story's commit would include it.
            if not claim.progress.worktree.path:
                source_in(run, run.tree).mark([step], done=False)
            transitions.park(run, step, list(claim.commits))
        else:
            transitions.end_on_snag(run, step, time.time())
    if parks:
        notify(case.public)
    return run


def _can_park(records: Records, run: Run, claim: Claim) -> bool:
    """Whether other work is ready, and would start from a clean tree with passing tests."""
    step = claim.step
    if claim.progress.worktree.path:
        return True  # Its work stays in its own worktree.
    if not ready_without(run, step):
        return False
    obstacle = ""
    if objections_to(claim) or claim.bench.leftovers(claim.progress):
        obstacle = "the tree is not clean"
    elif (tests := claim.bench.tests.result).weakened or not all(c.passed for c in tests.checks):
        obstacle = "tests fail or were weakened"
    if obstacle:
        records.remark(run.id, f"Story {tagged(step.id)} cannot be parked: {obstacle}.")
    return not obstacle
