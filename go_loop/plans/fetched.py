"""A plan from GitHub. The run has its stories, and its file is only a copy to read."""

from dataclasses import dataclass, replace
from pathlib import Path

from go_loop.engine.plan import Plan, Step
from go_loop.plans.files import read_plan_text
from go_loop.plans.source import PlanSource, Reading


@dataclass
class FetchedPlan(PlanSource):
    plan: Plan
    steps: list[Step]

    def read(self) -> Reading:
        read_plan_text(Path(self.plan.path))  # Refuses a copy that is gone, as for any plan.
        return Reading(replace(self.plan, steps=list(self.steps)))

    def how_to_mark(self, step: Step) -> str:
        return (
            "Leave the plan as it is: it is a copy from GitHub. Your commit tells go-loop that "
            "the story is done, so commit only when all of it is."
        )
