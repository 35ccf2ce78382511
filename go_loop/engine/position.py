"""Where a live run stands, in one line. Each re-feed needs this, and none of the summaries."""

from go_loop.engine.plan import Step
from go_loop.engine.rules import rules_of
from go_loop.engine.run import Run
from go_loop.engine.text import first_line, joined


def position(run: Run, step: Step | None) -> str:
    iteration = f"iteration {run.budget.spent.iterations}/{run.budget.limit.iterations}"
    return joined(" · ", rules_of(run).position(step), iteration)


def not_done(run: Run, step: Step) -> str:
    """One line on why the step was sent back."""
    name = rules_of(run).work_on(step)
    return f"{name} is not done: {' '.join(map(first_line, run.steps[step.id].feedback))}"
