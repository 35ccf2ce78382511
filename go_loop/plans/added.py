"""A plan's file together with the stories that were added to its run, which the file never gets."""

from go_loop.engine.errors import Refusal
from go_loop.engine.plan import Plan, Step
from go_loop.plans.source import PlanSource, Reading


class WithAddedStories(PlanSource):
    def __init__(self, file: PlanSource, plan: Plan) -> None:
        self._file = file
        self._plan = plan

    def read(self) -> Reading:
        reading = self._file.read()
        steps = reading.plan.steps
        for position, known in enumerate(self._plan.steps):
            if not known.lives_in_the_run:
                continue
            if any(step.id == known.id for step in steps):
                raise Refusal(
                    f"{reading.plan.path}: the id {known.id} belongs to a story that was added to "
                    "the run. Give the file's story another."
                )
            steps.insert(position, known)
        return reading

    def mark(self, steps: list[Step], done: bool) -> None:
        self._file.mark([step for step in steps if not step.lives_in_the_run], done)

    def how_to_mark(self, step: Step) -> str:
        if not step.lives_in_the_run:
            return self._file.how_to_mark(step)
        return (
            "Leave the plan's file as it is. This story was added to the run and has no mark, so "
            "your commit tells go-loop that it is done: commit only when all of it is."
        )
