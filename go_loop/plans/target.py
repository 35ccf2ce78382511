"""Any target as a plan."""

from pathlib import Path

from go_loop.engine.plan import Plan, Step
from go_loop.plans.goal import read_goal
from go_loop.plans.prd.reader import read_prd
from go_loop.plans.reading import Reading

TITLE_CHARACTERS = 60


def read_target(mode: str, path: Path, prompt: str = "") -> Reading:
    if mode == "prd":
        return read_prd(path)
    if mode == "goal":
        return Reading(read_goal(path))
    title = prompt.strip().partition("\n")[0]
    title = title[:TITLE_CHARACTERS] + "…" * (len(title) > TITLE_CHARACTERS)
    return Reading(Plan("generic", "task", title, [Step("task", title, prompt)]))
