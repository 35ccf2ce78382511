"""A PRD: stories in JSON, each with a done flag."""

from dataclasses import dataclass
from pathlib import Path

from go_loop.engine.plan import Step
from go_loop.plans.prd.flags import set_flags
from go_loop.plans.prd.reader import read_prd
from go_loop.plans.source import PlanSource, Reading


@dataclass
class Prd(PlanSource):
    path: str

    def read(self) -> Reading:
        return read_prd(Path(self.path))

    def mark(self, steps: list[Step], done: bool) -> None:
        set_flags(Path(self.path), steps, done)

    def how_to_mark(self, step: Step) -> str:
        return (
            f'Set "{step.flag.key}": {step.flag.done} on this story in the PRD. Leave the id, '
            "title, criteria and verify of every story as they are."
        )
