"""Runs built in memory, for the engine's tables."""

from go_loop.engine import budget, transitions
from go_loop.engine.plan import Plan, Step
from go_loop.engine.run import Holder, Progress, Run, Suite
from go_loop.engine.settings import Settings


def run_of(mode="prd", ids=("1", "2", "3"), needs=None, driver="session", **settings):
    steps = [Step(id, f"Feature {id}", needs=(needs or {}).get(id, [])) for id in ids]
    if mode != "prd":
        steps = [Step("task", "Fix it", "Fix it")]
    path = "/p/plans/demo/prd.json" if mode == "prd" else ""
    plan = Plan(mode, "demo", "Demo", steps, path, declares_needs=needs is not None)
    progress = {step.id: Progress() for step in steps}
    holder = Holder(driver, "s")
    run = Run("r1", plan, Settings(**settings), holder, "/p", "/p", "/p", "/p", progress, 100)
    run.suite = Suite(["pytest"], "/p", pinned=True)
    budget.grant(run, set(), 100)
    run.clock = 100
    return run


def begun(run, step=None):
    step = step or run.plan.steps[0]
    transitions.begin_turn(run, step, 100)
    transitions.take_up(run, step)
    return run, step
