"""What a run leaves for a person to look at, worst first."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from go_loop.engine import remedies
from go_loop.engine.evidence import verdicts_in
from go_loop.engine.plan import Step
from go_loop.engine.plan_edits import edit_in_words
from go_loop.engine.progress import Progress, Result
from go_loop.engine.reading import may_be_undone
from go_loop.engine.remedies import Remedies
from go_loop.engine.rules import rules_of
from go_loop.engine.run import Backup, Exposure, Run
from go_loop.engine.statuses import SETTLED
from go_loop.engine.tags import defused
from go_loop.engine.text import counted, first_line, first_sentence, joined, some, tagged
from go_loop.engine.verdict import DISPUTED, KNOWN_FAILURES

ConcernKind = Literal[
    "private files",
    "lost files",
    "unproven",
    "disputed",
    "waiver",
    "open case",
    "not done",
    "to check",
]
_WORST_FIRST = get_args(ConcernKind)


class Concern(NamedTuple):
    kind: ConcernKind
    step: Step | None  # None where it is about the whole run.
    text: str  # Never the reason for a snag, which is confidential.
    remedies: Remedies = ()  # The commands that settle it, in the order to run them.
    # For a pull request, where `text` tells of attempts or of this machine. Empty leaves it out.
    in_public: str | None = None


def concerns(run: Run) -> list[Concern]:
    found = list(_of_the_persons_files(run))
    for step in run.plan.steps:
        found += _doubts_about_a_step(run, step)
        found += _left_open(run, step)
    found += _doubts_about_the_run(run)
    found += [Concern("not done", None, text, remedies.review(run)) for text in open_gaps(run)]
    if not run.running:
        found += _loose_ends(run)
    return worst_first(found)


def worst_first(found: list[Concern]) -> list[Concern]:
    return sorted(found, key=lambda concern: _WORST_FIRST.index(concern.kind))


def _of_the_persons_files(run: Run) -> Iterator[Concern]:
    for exposure in run.private.exposed:
        text = _exposure_in_words(run, exposure)
        in_public = "Do not merge: files that were not meant to be committed are in the history."
        yield Concern("private files", None, text, (remedies.take_out(run, exposure),), in_public)
    for backup in run.uncommitted.backups:
        if backup.lost:
            text = _loss_in_words(backup)
            yield Concern("lost files", None, text, remedies.show_copies(backup), in_public="")


def _loose_ends(run: Run) -> Iterator[Concern]:
    rules = rules_of(run)
    waiting = [step.id for step in rules.never_begun() if not run.steps[step.id].is_held]
    if waiting:
        yield Concern("not done", None, f"Never begun: {some(waiting, 10)}.", _way_on(run))
    if text := rules.left_uncommitted():
        yield Concern("to check", None, text, remedies.show_uncommitted(run))


def _way_on(run: Run) -> Remedies:
    has_open_case = any(map(open_cases_of, run.steps.values()))
    purpose = "After advice or a skip, to go on" if has_open_case else "To go on"
    return remedies.go_on(run, purpose)


def doubts_about_the_run(run: Run) -> list[str]:
    """What holds for several stories, and is told once."""
    return [concern.text for concern in _doubts_about_the_run(run)]


def _doubts_about_the_run(run: Run) -> Iterator[Concern]:
    for text in may_be_undone(run):
        yield Concern("to check", None, text, remedies.show_plan(run))
    for text in _criteria_unchecked(run):
        yield Concern("to check", None, text, remedies.review(run))
    for text in known_failures(run):
        yield Concern("to check", None, text, remedies.run_tests(run))
    for text in filter(None, [*evidence_problems(run), run.final_review.problem]):
        yield Concern("to check", None, text, remedies.review(run))


def open_gaps(run: Run) -> list[str]:
    review = run.final_review
    lines = [gap.in_words() for gap in review.gaps]
    if review.more_gaps:
        lines.append(f"The final review finds {review.more_gaps} more. `go-loop review` lists all.")
    return lines


def _criteria_unchecked(run: Run) -> list[str]:
    """A test that fails on the old code shows that something was done, and not that all was."""
    unchecked = []
    for step in run.having("passed"):
        progress = run.steps[step.id]
        if progress.labels and not any(each.verdicts for each in progress.result.evidence):
            unchecked.append(tagged(step.id))
    if not unchecked:
        return []
    which = f"story {unchecked[0]}" if len(unchecked) == 1 else f"stories {some(unchecked, 10)}"
    command = "go-loop review --reviewer claude" if run.settings.agent_cmd else "go-loop review"
    return [f"Nobody checked the criteria of {which}, so some may be unmet. `{command}` does that."]


def _doubts_about_a_step(run: Run, step: Step) -> Iterator[Concern]:
    progress = run.steps[step.id]
    if reason := why_unproven(run, progress):
        yield Concern("unproven", step, reason, remedies.send_back(run, step))
    for kind, text in _of_result(progress.result):
        yield Concern(kind, step, text, remedies.send_back(run, step))


def _left_open(run: Run, step: Step) -> Iterator[Concern]:
    progress = run.steps[step.id]
    cases = open_cases_of(progress)
    for case in cases:
        text = f"Read it with `go-loop snag show {case}`."
        answers = remedies.answer_case(run, step, case)
        yield Concern("open case", step, text, answers, "It waits for a person's advice.")
    if progress.is_held:
        text = f"It is held. {edit_in_words(run, step)}"
        ways = (*remedies.reload(run), *remedies.skip(run, step))
        yield Concern("not done", step, text, ways, "It is held, since the plan was edited.")
    is_left = progress.status not in SETTLED and progress.turns.attempts and not run.running
    if not is_left and progress.status not in ("parked", "skipped"):
        return
    ways = () if cases else (*_way_on(run), *remedies.skip(run, step))
    if answer := progress.result.answer:
        text = f"The agent changed nothing, and answers: {answer}"
        yield Concern("not done", step, text, remedies.send_back(run, step))
        return
    if progress.status == "skipped":
        ways = remedies.send_back(run, step)
        yield Concern("not done", step, "It was skipped.", ways)
    elif is_left and not cases:
        yield Concern("not done", step, _why_unfinished(progress), ways, "It is unfinished.")
    if progress.worktree.path:
        text = f"Its work has not landed, and is in {progress.worktree.path}"
        ways = ways or remedies.answer_case(run, step, cases[-1])
        yield Concern("not done", step, text, ways, "Its work is not on the branch.")


def _why_unfinished(progress: Progress) -> str:
    if progress.reopened and progress.status == "pending":
        return "It was reopened, and waits for the run to go on."
    attempts = f"It is unfinished after {counted(progress.turns.attempts, 'attempt')}."
    return joined(" ", attempts, *findings(progress))


def findings(progress: Progress) -> list[str]:
    """Why the step was last sent back, without the orders that the agent got with that."""
    result = progress.result
    without_orders = [check.failure for check in result.checks]
    without_orders += [defused(each.in_words()) for each in verdicts_in(result.evidence, "unmet")]
    whole = set(map(first_line, without_orders))
    lines = map(first_line, progress.feedback)
    return [line if line in whole else first_sentence(line) for line in lines]


def why_unproven(run: Run, progress: Progress) -> str:
    """Why a step that counts as done has no evidence. Empty for any other step."""
    if progress.status == "accepted":
        return "It was accepted on the person's word, and not checked."
    if progress.status != "passed" or progress.labels:
        return ""
    return rules_of(run).why_unproven(progress)


def _of_result(result: Result) -> Iterator[tuple[ConcernKind, str]]:
    unmet = [verdict.in_words() for verdict in verdicts_in(result.evidence, "unmet")]
    excuse = f"The agent's reason: {result.waiver}" if result.waiver else ""
    if DISPUTED in result.not_shown:
        yield "disputed", joined(" ", *(f"{text.rstrip('.')}." for text in unmet), excuse)
    if labels := "; ".join(label for label in not_shown(result) if label != DISPUTED):
        text = joined(" ", f"{labels[0].upper()}{labels[1:]}.", excuse)
        yield "waiver" if result.waiver else "to check", text
    for item in result.to_check:
        if item not in unmet:
            yield "to check", item


def open_cases_of(progress: Progress) -> list[str]:
    cases = [] if progress.status in SETTLED else progress.snag.cases
    return [case for case in cases if case not in progress.snag.advice]


def evidence_problems(run: Run) -> list[str]:
    """The distinct reasons why sources of evidence failed."""
    evidence = [each for progress in run.steps.values() for each in progress.result.evidence]
    return list(dict.fromkeys(each.problem for each in evidence if each.problem))


def known_failures(run: Run) -> list[str]:
    """One line for the whole run. They only get fewer, so the longest list has them all."""
    labels = (label for progress in run.steps.values() for label in progress.result.not_shown)
    lists = [label for label in labels if label.startswith(KNOWN_FAILURES)]
    return [f"Passed with {max(lists, key=len)}."] if lists else []


def not_shown(result: Result) -> list[str]:
    """Without the known failures, which are told once for the run."""
    return [label for label in result.not_shown if not label.startswith(KNOWN_FAILURES)]


def exposed_files(run: Run) -> list[str]:
    return [_exposure_in_words(run, exposure) for exposure in run.private.exposed]


def _exposure_in_words(run: Run, exposure: Exposure) -> str:
    command = remedies.take_out(run, exposure).command
    return (
        f"Do not push yet: untracked or ignored files of yours are in the history, from commit "
        f"{exposure.commit[:7]} on. To take them out, run `{command}`, which changes no file, and "
        f"commit the work again without them: {some(exposure.files, 10)}"
    )


def losses(run: Run) -> list[str]:
    return [_loss_in_words(backup) for backup in run.uncommitted.backups if backup.lost]


def _loss_in_words(backup: Backup) -> str:
    changes = "changes" if backup.asked_to == "undo" else "uncommitted changes"
    return (
        f"The {changes} that the run found in {some(backup.lost, 10)} are no longer there. "
        f"Copies are in {backup.folder}"
    )
