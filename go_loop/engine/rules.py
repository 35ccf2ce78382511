"""What differs between a task, a goal and a plan of stories: their rules and their words."""

import re

from go_loop.engine.plan import KindName, Step
from go_loop.engine.progress import Progress, Streaks
from go_loop.engine.run import Run
from go_loop.engine.statuses import DONE
from go_loop.engine.text import some, tagged
from go_loop.engine.turn import Turn

_UNSEEN = " (git-ignored ones are not watched; see --stuck-after)"


class PlanRules:
    """The defaults suit a plan that is one step, and needs no commit."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def name_of(self, step: Step) -> str:
        raise NotImplementedError

    def work_on(self, step: Step) -> str:
        """The subject of "… is not done"."""
        return "the work"

    def about(self, step: Step, text: str) -> str:
        """A text on one step, among texts on the whole run."""
        return text

    def position(self, step: Step | None) -> str:
        """Where this step is in the plan, or with no step, how far the plan is."""
        return ""

    def totals(self) -> str:
        return ""

    def criteria_of(self, step: Step) -> list[str]:
        """What a reviewer compares the work with."""
        return [step.description]

    def lacks_evidence(self, progress: Progress) -> bool:
        """Whether a step that counts as done is called unproven."""
        return False

    def why_unproven(self, progress: Progress) -> str:
        """For a step that passed with no label. Empty if that is no cause for doubt."""
        if progress.result.checks:
            return ""
        return "It ended on the agent's promise, and no check was run."

    def how_it_passed(self, progress: Progress) -> str:
        """What to add to the line on a step that passed."""
        return ""

    def never_begun(self) -> list[Step]:
        return []

    def left_uncommitted(self) -> str:
        left = sorted(self.run.ending.left_dirty.keys() - self.run.uncommitted.produced.keys())
        return f"Uncommitted at the end: {some(left, 10)}" if left else ""

    @property
    def promise(self) -> str:
        """The text by which the agent claims the step, if it takes one."""
        return ""

    @property
    def notes_are_progress(self) -> bool:
        return False

    def gave_up(self, turn: Turn) -> bool:
        return bool(turn.said("blocked"))

    def same_failure(self, rejection: str) -> str:
        """Without the decimals and long numbers, such as process ids, that differ each time."""
        return re.sub(r"\d+(?:\.\d+)+|\d{5,}", "", rejection)

    def why_stuck(self, streaks: Streaks, limit: int) -> str:
        if streaks.rejected >= limit:
            return f"{streaks.rejected} claims in a row rejected for the same failure"
        return _files_unchanged(streaks, limit)


class TaskRules(PlanRules):
    def name_of(self, step: Step) -> str:
        return "the task"

    def how_it_passed(self, progress: Progress) -> str:
        if progress.result.checks or progress.labels:
            return ""
        return "on the agent's promise; no check was set (--tests, --verify)"

    @property
    def promise(self) -> str:
        return self.run.settings.completion_promise

    @property
    def notes_are_progress(self) -> bool:
        """For a task with no end, such as watching something."""
        return not self.promise


class GoalRules(PlanRules):
    def name_of(self, step: Step) -> str:
        return f"goal {step.id}"

    def gave_up(self, turn: Turn) -> bool:
        """Its criteria say all there is to say, whatever the agent thinks."""
        return False

    def same_failure(self, rejection: str) -> str:
        """The figures stay, since a coverage or a size may show progress."""
        return rejection

    def why_stuck(self, streaks: Streaks, limit: int) -> str:
        if streaks.rejected >= 2 * limit:
            return f"{streaks.rejected} rounds in a row in which every criterion failed as before"
        if streaks.rejected < limit:  # It can advance with no file changed, as a service comes up.
            return ""
        return _files_unchanged(streaks, limit)


class StoryRules(PlanRules):
    def name_of(self, step: Step) -> str:
        return f"story {tagged(step.id)}"

    def work_on(self, step: Step) -> str:
        return self.name_of(step)

    def about(self, step: Step, text: str) -> str:
        return f"{self.name_of(step)}: {text}"

    def position(self, step: Step | None) -> str:
        if not step:
            return f"{self._done()} done"
        number = [each.id for each in self.run.plan.steps].index(step.id) + 1
        place = f"{number}/{len(self.run.steps)}"
        if tagged(step.id) == f"#{number}":
            return f"story {place}"
        return f"story {tagged(step.id)} ({place})"  # "2/2" alone would read as another's id.

    def totals(self) -> str:
        answered = sum(bool(progress.result.answer) for progress in self.run.steps.values())
        counts = {"answered": answered, "skipped": len(self.run.having("skipped")) - answered}
        others = [f"{count} {word}" for word, count in counts.items() if count]
        return ", ".join([self._done(), *others])

    def criteria_of(self, step: Step) -> list[str]:
        return step.criteria or [step.title]

    def lacks_evidence(self, progress: Progress) -> bool:
        return progress.status in ("passed", "accepted") and not progress.labels

    def why_unproven(self, progress: Progress) -> str:
        return progress.result.words or "No test was shown to fail before its change."

    def never_begun(self) -> list[Step]:
        pending = self.run.having("pending")
        return [step for step in pending if not self.run.steps[step.id].turns.attempts]

    def left_uncommitted(self) -> str:
        """A story has to commit its work, so what is left is the person's, or is told already."""
        return ""

    def _done(self) -> str:
        return f"{len(self.run.having(*DONE))}/{len(self.run.steps)} stories"


_BY_KIND: dict[KindName, type[PlanRules]] = {
    "task": TaskRules,
    "goal": GoalRules,
    "stories": StoryRules,
}


def rules_of(run: Run) -> PlanRules:
    return _BY_KIND[run.plan.kind](run)


def _files_unchanged(streaks: Streaks, limit: int) -> str:
    if streaks.unchanged < limit:
        return ""
    return f"{streaks.unchanged} iterations in a row with unchanged files{_UNSEEN}"
