"""Runs built in memory, for the engine's tables."""

from pathlib import Path
from types import SimpleNamespace

from go_loop.engine import budget, transitions
from go_loop.engine.evidence import Check, Commit, SuiteResult
from go_loop.engine.plan import Criterion, Plan, Step
from go_loop.engine.progress import Progress
from go_loop.engine.run import Holder, Run, Suite
from go_loop.engine.settings import Settings
from go_loop.evidence.change import StoryChange
from go_loop.gates.gate import Claim
from go_loop.gates.registry import ask_gates

GREEN_SUITE = SuiteResult([Check("pytest", True, 0)])


def run_of(mode="prd", ids=("1", "2", "3"), needs=None, driver="session", **settings):
    steps = [Step(id, f"Feature {id}", needs=(needs or {}).get(id, [])) for id in ids]
    if mode != "prd":
        steps = [Step("task", "Fix it", "Fix it")]
    path = {"prd": "/p/plans/demo/prd.json", "goal": "/p/goal.toml"}.get(mode, "")
    plan = Plan(mode, "demo", "Demo", steps, path, declares_needs=needs is not None)
    if mode == "goal":
        plan.criteria = [Criterion("tests_pass")]
    progress = {step.id: Progress() for step in steps}
    holder = Holder(driver, "s")
    run = Run(
        "r1",
        plan,
        Settings(**{"review": "never"} | settings),
        holder,
        "/p",
        "/p",
        "/p",
        "/p",
        progress,
        100,
    )
    run.suite = Suite(["pytest"], "/p", pinned=True)
    budget.grant(run, set(), 100)
    run.budget.clock = 100
    return run


def begun(run, step=None):
    step = step or run.plan.steps[0]
    transitions.begin_turn(run, step, 100)
    transitions.take_up(run, step)
    return run, step


class Bench:
    """A workbench whose checks have given results already."""

    tree = Path("/p")

    def __init__(self, suite, commands, uncommitted):
        self.tests = SimpleNamespace(result=suite, suite=Suite(), lacks_tests=suite.no_tests)
        self.run_command = lambda command: (commands[command], [])
        self.leftovers = lambda progress: uncommitted
        self.change_of = lambda step, commits: StoryChange(self.tree, "", "", ())


def verdict_on(run, step, turn, suite=GREEN_SUITE, own=None, final=None, leftovers=(), **claim):
    """What the gates say of a claim that is sound, but for the arguments."""
    step.verify, run.settings.verify_final = ["own"] if own else [], ["final"] if final else []
    run.settings.no_proof = True
    bench = Bench(suite, {"own": own, "final": final}, list(leftovers))
    bench.run = run
    commits = {step.id: claim.pop("commits", [Commit("a" * 40, "x", ["f"])])}
    sound = {"claimed": True, "finishes_plan": True, "commits_by_story": commits}
    return ask_gates(Claim(run, step, run.steps[step.id], bench, turn, **sound | claim))
