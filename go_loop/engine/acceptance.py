"""Recording a pass, with its evidence."""

from dataclasses import replace

from go_loop.engine import events, summaries
from go_loop.engine.concerns import evidence_problems
from go_loop.engine.evidence import verdicts_in
from go_loop.engine.progress import Progress, Result, StartingPoint, Turns
from go_loop.engine.run import Run
from go_loop.engine.text import first_sentence, some
from go_loop.engine.verdict import UNDOES, UNTESTED, WEAKENED, Verdict

MOST_FILES = 20  # The most files of one commit that are kept in the record.


def accept(run: Run, verdict: Verdict, waiver: str) -> None:
    """Any gap that is left in the verdict has been waived."""
    step = verdict.step
    progress = run.steps[step.id]
    already_told = evidence_problems(run)
    progress.move_to("passed")
    progress.result = _result(verdict, waiver)
    progress.result.to_check += _from_the_turns(progress.turns)
    if step.withheld_verify:
        progress.result.to_check.append(
            "It came with an edit of the plan that was not reloaded, so its command was not run: "
            + some(step.withheld_verify)
        )
    if run.settings.no_tests and not verdict.result.checks:
        progress.result.not_shown.append(f"{UNTESTED} (--no-tests)")
    _forget_the_attempts(progress)
    text = summaries.verdict(run, step)
    run.events.append(events.passed(step.id, text, [commit.sha for commit in verdict.commits]))
    for problem in evidence_problems(run):
        if problem not in already_told:
            run.events.append(events.remark(problem))
    run.log(step.id, "PASSED", text, **_log_fields(progress))


def _result(verdict: Verdict, waiver: str) -> Result:
    found = verdict.result
    waived = list(dict.fromkeys(gap.waiver_label for gap in found.gaps))
    to_read = [gap.text for gap in found.gaps if gap.waiver_label == WEAKENED]
    to_read += [first_sentence(gap.text) for gap in found.gaps if gap.waiver_label == UNDOES]
    to_read += [each.in_words() for each in verdicts_in(found.evidence, "unmet")]
    return Result(
        commits=[replace(commit, files=commit.files[:MOST_FILES]) for commit in verdict.commits],
        # The output is left out of the record, since each check's log has it.
        checks=[replace(check, output="") for check in found.checks],
        not_shown=[*waived, *found.not_shown],
        waiver=waiver if waived else "",
        needs_review=bool(to_read),
        to_check=[*to_read, *found.to_check],
        evidence=list(found.evidence),
    )


def _from_the_turns(turns: Turns) -> list[str]:
    found = [f"The agent asks you to look at this: {text}" for text in turns.attention]
    if turns.denied:
        found.append(f"These were denied to the agent: {some(turns.denied, 10)}")
    return found


def _forget_the_attempts(progress: Progress) -> None:
    """Every hook reads the record, so it keeps only what an open step needs."""
    progress.feedback = []
    progress.start = StartingPoint(progress.start.base)
    progress.turns.unfinished_commits = []
    progress.turns.last_words = ""
    progress.turns.attention = []
    progress.turns.denied = []
    progress.snag.last_reason = ""


def _log_fields(progress: Progress) -> dict[str, object]:
    result = progress.result
    last = result.commits[-1] if result.commits else None
    return {
        "commit": last and last.sha,
        "subject": last and last.subject,
        "files": last.files[:5] if last else [],
        "checks": [
            {"command": check.name, "exit_status": check.exit_status, "seconds": check.seconds}
            for check in result.checks
        ],
        "seconds": round(progress.turns.seconds, 1),
        "evidence": progress.labels,
        **result.as_data(),
    }
