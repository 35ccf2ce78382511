"""A task, given in words, as a plan of one step."""

from dataclasses import dataclass

from go_loop.engine.plan import Plan, Step
from go_loop.engine.text import shortened
from go_loop.plans.source import PlanSource, Reading

TITLE_CHARACTERS = 60


@dataclass
class Task(PlanSource):
    prompt: str

    def read(self) -> Reading:
        title = shortened(self.prompt.strip().partition("\n")[0], TITLE_CHARACTERS)
        return Reading(Plan("generic", "task", title, [Step("task", title, self.prompt)]))
