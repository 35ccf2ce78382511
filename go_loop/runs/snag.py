"""What follows a snag: open a case, ask the advisor, then park the story or end the run."""

import time
from dataclasses import replace
from pathlib import Path

from go_loop.engine import transitions
from go_loop.engine.errors import Refusal
from go_loop.engine.facts import Facts
from go_loop.engine.order import ready
from go_loop.engine.paths import tree_of
from go_loop.engine.plan import Step
from go_loop.engine.run import Progress, Run, tagged
from go_loop.plans.prd.flags import set_flags
from go_loop.runs.advisor import consult, take_in_advice
from go_loop.runs.gather import protection_objections
from go_loop.runs.plan_file import path_in
from go_loop.runs.suite import run_tests, shell_for
from go_loop.runs.transaction import edit_as_holder
from go_loop.snags import cases
from go_loop.snags.routing import project
from go_loop.store.records import Records
from go_loop.system.notify import notify
from go_loop.system.snapshot import snapshot
from go_loop.system.stopping import Stop
from go_loop.system.uncommitted import leftovers, noting_products


def handle_snag(records: Records, mine: Run, step: Step, facts: Facts, stop: Stop) -> Run:
    commit = snapshot(Path(tree_of(mine, step))).head
    with edit_as_holder(records, mine) as run:
        case, is_new = cases.open_case(records, run, step, commit)
        run.tell("snag", f"{case.public}: {run.steps[step.id].reason}", step.id)
    try:
        if is_new:
            project(case, "opened", records.folder(run.id) / "webhook.log")
        consult(records, run, case, stop)
    except Refusal as refusal:
        records.tell(run.id, "remark", f"No advice on case {case.id}: {refusal}", step.id)
    advised = cases.advice_on(records, run.id, case.id)
    parks = not advised and _can_park(records, run, step, facts, stop)
    with edit_as_holder(records, mine) as run:
        take_in_advice(records, run)
        if step.id not in run.steps or not run.steps[step.id].snag:
            return run
        if parks:
            if not run.steps[step.id].tree:  # so that the next commit does not carry it along
                set_flags(path_in(run, run.tree), [step], done=False)
            transitions.park(run, step, facts.commits.get(step.id, []))
        else:
            transitions.end_on_snag(run, step, time.time())
    if parks:
        notify(case.public)
    return run


def _can_park(records: Records, run: Run, step: Step, facts: Facts, stop: Stop) -> bool:
    """Only if other work is ready, and it would start from a clean and green tree."""
    if run.steps[step.id].tree:
        return True  # its work stays in its own worktree
    if not ready(replace(run, steps=run.steps | {step.id: Progress("parked")})):
        return False
    tree = Path(run.tree)
    state, suite = snapshot(tree), facts.suite
    obstacle = ""
    if (
        facts.objections
        or protection_objections(run, step)
        or leftovers(run, run.steps[step.id], state)
    ):
        obstacle = "the tree is not clean"
    else:
        with noting_products(run, tree, state):
            suite = suite or run_tests(records, run, run.tree, shell_for(records, run, stop))[0]
        if suite.weakened or not all(check.passed for check in suite.checks):
            obstacle = "the tests are not green"
    if obstacle:
        records.tell(run.id, "remark", f"Story {tagged(step.id)} cannot be parked: {obstacle}.")
    return not obstacle
