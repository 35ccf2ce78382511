"""What stands between a claim and its acceptance."""

from dataclasses import dataclass

from go_loop.engine import tags
from go_loop.engine.evidence import Check
from go_loop.engine.facts import Facts
from go_loop.engine.plan import Step
from go_loop.engine.run import Run, tagged
from go_loop.engine.text import some

WEAKENED = "tests weakened"
UNTESTED = "no tests run"


@dataclass
class Gap:
    text: str  # for the agent
    mark: str = ""  # what a waiver would leave unshown; empty where none can excuse it


def failure(check: Check) -> str:
    lines = [f"`{check.name}` {check.outcome}."]
    if check.timed_out:
        lines.append("It may be waiting for input or running in watch mode.")
    lines += [tags.defused(check.output), check.log and f"Full log: {check.log}"]
    return "\n".join(line for line in lines if line)


def checks_of(step: Step, facts: Facts) -> list[Check]:
    suite = facts.suite.checks if facts.suite else []
    return [*suite, *facts.checks.get(step.id, []), *facts.final]


def gaps(run: Run, step: Step, facts: Facts) -> list[Gap]:
    found = [Gap(text) for text in facts.objections]
    if run.plan.mode == "prd":
        found += _story_gaps(run, step, facts)
    found += [Gap(failure(check)) for check in checks_of(step, facts) if not check.passed]
    found += [
        Gap(f"`{check.name}` found no tests. Add those that it is meant to run.", UNTESTED)
        for check in (*facts.checks.get(step.id, []), *facts.final)
        if check.passed and check.tests == 0 and not run.settings.no_tests
    ]
    if facts.suite:
        found += [Gap(text, WEAKENED) for text in facts.suite.weakened]
    return found


def _story_gaps(run: Run, step: Step, facts: Facts) -> list[Gap]:
    found = []
    if step.id not in facts.flagged:
        found.append(Gap(f'The story does not have "{step.flag.key}": {step.flag.done} yet.'))
    if not facts.commits.get(step.id):
        text = (
            f"There is no commit for story {tagged(step.id)}: one made during this run that "
            "changes more than the PRD, the log and files that were uncommitted before, and names "
            f"no other story (or else has the trailer `Story: {step.id}`)."
        )
        # A story that needs no code leaves none lying about.
        found.append(Gap(text, "" if facts.leftovers else "no commit"))
    if facts.leftovers:
        names = some(facts.leftovers)
        text = (
            f"These changes are not committed: {names}. Commit your work; delete or git-ignore "
            "what your own test runs wrote."
        )
        # All that is in a worker's tree is the agent's, and only commits land.
        found.append(Gap(text, "" if run.steps[step.id].tree else f"left uncommitted: {names}"))
    has_none = facts.suite and facts.suite.no_tests and not facts.suite.weakened
    if has_none and not (step.verify or run.settings.no_tests):
        found.append(Gap("No tests were found to run. Add tests for this story.", UNTESTED))
    return found


def unexcused(run: Run, found: list[Gap], waiver: str) -> list[Gap]:
    if run.settings.strict or not waiver:
        return found
    return [gap for gap in found if not gap.mark]
