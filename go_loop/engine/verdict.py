"""What the gates say about a claim."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from go_loop.engine.evidence import Check, Commit, Evidence
from go_loop.engine.plan import Step
from go_loop.engine.rules import rules_of
from go_loop.engine.run import Run
from go_loop.engine.turn import Turn

WEAKENED = "tests weakened"
UNDOES = "undoes landed work"
DISPUTED = "the agent disputes the review"
UNTESTED = "no tests run"
KNOWN_FAILURES = "known failures"  # What a pass with tolerated failures has not shown.


class Gap(NamedTuple):
    """Something that stands between a claim and a pass."""

    text: str  # For the agent. Its first sentence says what is wrong, and the report shows it too.
    waiver_label: str = ""  # The story's mark if this is waived. Empty if it cannot be waived.
    # The paths in the tree that the text asks to commit, delete or undo. Each is copied first.
    files: Sequence[str] = ()
    # If `text` asks to delete or undo them: what to say instead when one cannot be copied.
    text_without_copy: str = ""


class Description(NamedTuple):
    """What gates say about themselves before any work is done."""

    for_person: Sequence[str] = ()  # Lines of the start's banner.
    for_agent: Sequence[str] = ()  # What to do before ending the turn.
    commands: Sequence[str] = ()  # What will be run at each claim.
    afterwards: Sequence[str] = ()  # What else go-loop will do, in sentences for the agent.

    @staticmethod
    def of_all(parts: Sequence["Description"]) -> "Description":
        commands = [command for part in parts for command in part.commands]
        return Description(
            for_person=[line for part in parts for line in part.for_person],
            for_agent=[text for part in parts for text in part.for_agent],
            commands=list(dict.fromkeys(commands)),
            afterwards=[text for part in parts for text in part.afterwards],
        )


class GateResult(NamedTuple):
    objections: Sequence[Gap] = ()  # Broken rules. They count even if nothing was claimed.
    gaps: Sequence[Gap] = ()
    checks: Sequence[Check] = ()
    not_shown: Sequence[str] = ()
    to_check: Sequence[str] = ()  # What the person should look at if the step passes.
    evidence: Sequence[Evidence] = ()
    answers: Sequence[str] = ()  # Why the agent changes nothing for a pull request's story.

    def merged(self, other: "GateResult") -> "GateResult":
        pairs: list[Any] = [[*ours, *theirs] for ours, theirs in zip(self, other, strict=True)]
        return GateResult(*pairs)


class Verdict(NamedTuple):
    step: Step
    result: GateResult = GateResult()
    claimed: bool = False  # The agent said that it is done.
    checked: bool = False  # The checks ran. They also do for a commit without a claim.
    commits: Sequence[Commit] = ()
    finishes_plan: bool = False


def missing(run: Run, turn: Turn, result: GateResult) -> list[Gap]:
    """The gaps that are left after this turn's waiver."""
    is_waived = bool(result.gaps) and not run.settings.strict and bool(turn.said("waiver"))
    gaps = [gap for gap in result.gaps if not (is_waived and gap.waiver_label)]
    return [*result.objections, *gaps]


def passes(run: Run, turn: Turn, verdict: Verdict) -> bool:
    if not verdict.claimed or rules_of(run).gave_up(turn):
        return False
    return not missing(run, turn, verdict.result)
