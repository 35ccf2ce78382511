"""The story is marked as done in the plan's file."""

from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.tags import PLACEHOLDER
from go_loop.engine.text import joined, some
from go_loop.engine.verdict import Description, Gap, GateResult
from go_loop.gates.gate import Claim, Gate


class MarkGate(Gate):
    stage = "turn"

    def describe(self, run: Run, steps: list[Step]) -> Description:
        if not steps:
            return Description()
        return Description(
            for_agent=[joined(" ", _how_to_mark(run, steps[0]), _by_hand(run, steps[0]))]
        )

    def check(self, claim: Claim) -> GateResult:
        run = claim.run
        step = claim.step
        if claim.claimed and step.by_hand:
            label = f"not checked by a person: {some(step.by_hand, 3)}"
            return GateResult(gaps=[Gap(_by_hand(run, step), label)])
        if claim.claimed or step.has_no_mark:
            return GateResult()
        text = f'The story does not have "{step.flag.key}": {step.flag.done} yet.'
        if run.plan.format:
            text = f"The story is not marked as done yet.\n{_how_to_mark(run, step)}"
        return GateResult(gaps=[Gap(text)])


def _how_to_mark(run: Run, step: Step) -> str:
    from go_loop.plans.registry import source_of

    return source_of(run.plan).how_to_mark(step)


def _by_hand(run: Run, step: Step) -> str:
    if not step.by_hand:
        return ""
    boxes = some([f'"{name}"' for name in step.by_hand])
    waiver = f"Or tick it and say in <waiver>{PLACEHOLDER}</waiver> what was and was not checked."
    return joined(
        " ",
        f"A tick alone does not count for a check by hand: {boxes}.",
        "If it needs a person, say that you are blocked.",
        "" if run.settings.strict else waiver,
    )
