"""Getting the reviewer's verdict on each criterion, unless it has seen this very work before."""

import json
import zlib
from dataclasses import replace
from functools import partial

from go_loop.backends.question import Asker, Question
from go_loop.engine.errors import Refusal
from go_loop.engine.evidence import CriterionVerdict, Evidence
from go_loop.engine.rules import rules_of
from go_loop.engine.text import one_line
from go_loop.evidence.change import StoryChange
from go_loop.evidence.review.answer import SCHEMA, is_place_in, read_verdicts
from go_loop.evidence.review.prompt import review_prompt
from go_loop.evidence.source import Inquiry


def review(source: str, change: StoryChange, inquiry: Inquiry) -> Evidence:
    criteria = rules_of(inquiry.run).criteria_of(inquiry.step)
    work = f"{change.digest()} {zlib.crc32(json.dumps(criteria).encode()):08x}"
    earlier = inquiry.earlier.get(source, Evidence(source))
    if earlier.verdicts and earlier.details.get("work") == work:
        return _evidence(source, work, [replace(verdict) for verdict in earlier.verdicts])
    asker = Asker(
        inquiry.run, change.tree, inquiry.logs, inquiry.stop, inquiry.announce, inquiry.model_costs
    )
    prompt = review_prompt(change, inquiry, criteria, earlier.verdicts)
    try:
        answer = asker.ask(Question("the review", prompt, SCHEMA, inquiry.step.id))
    except Refusal as refusal:
        return _evidence(source, "", [], one_line(str(refusal)))
    verdicts = read_verdicts(answer, criteria, partial(is_place_in, change))
    return _evidence(source, work, verdicts, "" if verdicts else "the reviewer gave no verdict.")


def _evidence(
    source: str, work: str, verdicts: list[CriterionVerdict], problem: str = ""
) -> Evidence:
    details = {"work": work, "problem": problem}
    evidence = Evidence(source, details=details, judges_criteria=True, verdicts=verdicts)
    if problem:
        evidence.problem = f"No review: {problem}"
    elif all(each.verdict == "met" for each in verdicts):
        evidence.label = "reviewed"
        evidence.words = "A reviewer read the change and found every criterion met."
    return evidence
