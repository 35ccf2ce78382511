"""What follows a snag: open a case, ask the advisor, then park the story or end the run."""

import time

from go_loop.engine import events, transitions
from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.text import tagged
from go_loop.gates.gate import Claim
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.runs.loop.advisor import consult, take_in_advice
from go_loop.runs.sites import site_of
from go_loop.snags import cases
from go_loop.snags.delivery import send
from go_loop.snags.notices import case_notice
from go_loop.system.notify import notify
from go_loop.system.stopping import Stop


def make_way(handle: RunHandle, claim: Claim, stop: Stop) -> None:
    """Park a story that has used its --max-attempts. If it cannot be parked, work on it goes on."""
    if not _can_park(handle, claim):
        return
    with handle.edit_as_holder() as run:
        snag = run.steps[claim.step.id].snag
        snag.kind = "stuck"
        snag.reason = f"it is not done after {run.settings.max_attempts} attempts (--max-attempts)"
        run.log(claim.step.id, "BLOCKED", snag.reason)
    handle_snag(handle, claim, stop)


def handle_snag(handle: RunHandle, claim: Claim, stop: Stop) -> None:
    step = claim.step
    case, is_new = _open_case(handle, claim)
    try:
        if is_new:
            send(case_notice(case, "opened"), handle.folder)
        consult(handle, case, stop)
    except Refusal as refusal:
        handle.remark(f"No advice on case {case.id}: {refusal}", step.id)
    parks = not cases.advice_on(handle.folder, case.id) and _can_park(handle, claim)
    produced = claim.bench.produced()
    with handle.edit_as_holder() as run:
        run.uncommitted.produced |= produced
        take_in_advice(run, handle.folder)
        if step.id not in run.steps or not run.steps[step.id].snag.kind:
            return
        if parks:
            site_of(run, step).make_way()
            transitions.park(run, step, list(claim.commits))
        else:
            transitions.end_on_snag(run, step, time.time())
    if parks:
        notify(case.public)


def _open_case(handle: RunHandle, claim: Claim) -> tuple[cases.Case, bool]:
    step = claim.step
    run = handle.peek()
    if not handle.holds(run):
        raise Interrupted
    name = kind_of(run).name_in_a_case
    case, is_new = cases.open_case(handle.folder, run, step, claim.bench.before.head, name)
    with handle.edit_as_holder() as run:
        snag = run.steps[step.id].snag
        if case.id not in snag.cases:
            snag.cases.append(case.id)
        run.events.append(events.snagged(step.id, case.id, case.public, snag.reason))
    return case, is_new


def _can_park(handle: RunHandle, claim: Claim) -> bool:
    site = site_of(handle.run, claim.step)
    if not site.frees_other_work():
        return False
    obstacle = site.obstacle_to_parking(claim)
    if obstacle:
        handle.remark(f"Story {tagged(claim.step.id)} cannot be parked: {obstacle}.")
    return not obstacle
