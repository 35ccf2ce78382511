"""Which model works on a step, and when --escalate-to takes it over."""

from go_loop.engine import events
from go_loop.engine.plan import Step
from go_loop.engine.progress import Progress
from go_loop.engine.rules import rules_of
from go_loop.engine.run import Run

SEND_BACKS_BEFORE_ESCALATION = 2


def model_for(run: Run, step: Step) -> str:
    """Empty where go-loop does not choose: for the program's default, and in a session."""
    if run.holder.driver == "session":
        return ""
    if run.steps[step.id].turns.is_hard and run.settings.escalate_to:
        return run.settings.escalate_to
    return step.model or run.settings.model


def escalate_if_due(run: Run, step: Step) -> None:
    """Call after a turn that did not pass. The stronger model gets a turn before a step is stuck.

    A step that is blocked stays so, since it lacks something that only the person has.
    """
    progress = run.steps[step.id]
    cause = _why_it_is_hard(run, progress)
    if not cause:
        return
    progress.turns.is_hard = True  # Also with no --escalate-to, which a resume may yet give.
    model = model_for(run, step)
    is_new_model = model and model == run.settings.escalate_to and model != progress.turns.model
    if not is_new_model or progress.snag.kind == "blocked":
        return
    progress.snag.kind = ""
    progress.snag.reason = ""
    text = f"{rules_of(run).name_of(step)} {cause}, so it goes to {model} (--escalate-to)"
    run.events.append(events.remark(text, step.id))


def _why_it_is_hard(run: Run, progress: Progress) -> str:
    turns = progress.turns
    if turns.send_backs >= SEND_BACKS_BEFORE_ESCALATION:
        return f"was sent back {turns.send_backs} times"
    if progress.snag.kind == "stuck":
        return "is stuck"
    if run.plan.has_stories and turns.streaks.turns + 1 >= run.settings.max_attempts:
        return "has nearly used its --max-attempts"
    return ""
