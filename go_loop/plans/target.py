"""Any target as a plan."""

from dataclasses import dataclass, field
from pathlib import Path

from go_loop.engine.plan import Plan, Step
from go_loop.plans.goal import read_goal
from go_loop.plans.prd.reader import read_prd

TITLE_CHARACTERS = 60


@dataclass
class Target:
    plan: Plan
    done: set[str] = field(default_factory=set)
    skipped: set[str] = field(default_factory=set)


def read_target(mode: str, path: Path, prompt: str = "") -> Target:
    if mode == "prd":
        prd = read_prd(path)
        return Target(prd.plan, prd.done, prd.skipped)
    if mode == "goal":
        return Target(read_goal(path))
    title = prompt.strip().partition("\n")[0]
    title = title[:TITLE_CHARACTERS] + "…" * (len(title) > TITLE_CHARACTERS)
    return Target(Plan("generic", "task", title, [Step("task", title, prompt)]))
