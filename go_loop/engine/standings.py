"""Where each of a step's criteria stands, with the test or the line that shows it."""

import re
from typing import Literal, NamedTuple

from go_loop.engine.evidence import CriterionVerdict, Evidence, verdicts_in
from go_loop.engine.plan import Step
from go_loop.engine.rules import rules_of
from go_loop.engine.run import Run

AT_IMPORT = "import error"
_SEPARATOR = r"::| [>›] "


class Standing(NamedTuple):
    text: str
    standing: Literal["tested", "read", "unclear", "unmet", "unchecked"] = "unchecked"
    test: str = ""
    only_at_import: bool = False  # Before the change, the test could not even be loaded.
    line: str = ""  # As "path:line".
    reason: str = ""


def standings(run: Run, step: Step) -> list[Standing]:
    evidence = run.steps[step.id].result.evidence
    verdicts = verdicts_in(evidence, "met", "unmet", "unclear")
    if not verdicts:
        return [Standing(text) for text in rules_of(run).criteria_of(step)]
    return [_standing_of(verdict) for verdict in verdicts]


def _standing_of(verdict: CriterionVerdict) -> Standing:
    found = Standing(verdict.criterion, line=verdict.evidence, reason=verdict.reason)
    if verdict.verdict != "met":
        return found._replace(standing=verdict.verdict)
    if not verdict.failed_by:
        return found._replace(standing="read")
    return found._replace(
        standing="tested", test=verdict.test, only_at_import=verdict.failed_by == AT_IMPORT
    )


def confirm_tests(evidence: list[Evidence]) -> None:
    """Check the test that each verdict names against those that go-loop saw fail and then pass."""
    seen = {test: how for each in evidence for test, how in each.tests.items()}
    for verdict in verdicts_in(evidence, "met"):
        matches = [test for test in seen if _is_name_of(verdict.test, test)]
        matches.sort(key=lambda test: seen[test] == AT_IMPORT)
        verdict.failed_by = seen[matches[0]] if matches else ""
        if len(matches) == 1:
            verdict.test = matches[0]


def _is_name_of(name: str, test: str) -> bool:
    """A name may leave out the test's file, its groups and its cases, but not its own name."""
    name = name.strip().strip("`").removeprefix("./")
    if name == test:
        return True
    *given_groups, given = re.split(_SEPARATOR, name)
    *groups, own = re.split(_SEPARATOR, test)
    without_case = re.split(r"[\[/]", own)[0] if " " not in own.partition("[")[0] else own
    if not given or not groups:
        return False
    # unittest's names are written with dots, as in `TestShop.test_total`.
    *dotted, last = given.split(".")
    if given not in (own, without_case) and last in (own, without_case):
        given_groups += dotted[-1:]
    elif given not in (own, without_case):
        return False
    return all(any(f"/{group}".endswith(f"/{each}") for group in groups) for each in given_groups)
