"""Recording a pass, with its evidence."""

from dataclasses import replace

from go_loop.engine import events, summaries
from go_loop.engine.concerns import review_problems
from go_loop.engine.progress import Progress, Result, StartingPoint
from go_loop.engine.run import Run
from go_loop.engine.verdict import UNDOES, UNTESTED, WEAKENED, Verdict

MOST_FILES = 20  # The most files of one commit that are kept in the record.


def accept(run: Run, verdict: Verdict, waiver: str) -> None:
    """Any gap that is left in the verdict has been waived."""
    step, found, progress = verdict.step, verdict.result, run.steps[verdict.step.id]
    told = review_problems(run)
    waived = list(dict.fromkeys(gap.waiver_label for gap in found.gaps))
    to_read = [gap.text for gap in found.gaps if gap.waiver_label in (WEAKENED, UNDOES)]
    to_read += [each.in_words() for review in found.reviews for each in review.having("unmet")]
    progress.move_to("passed")
    progress.feedback, progress.start = [], StartingPoint(progress.start.base)
    progress.turns.unfinished_commits = []
    progress.result = Result(
        commits=[replace(commit, files=commit.files[:MOST_FILES]) for commit in verdict.commits],
        # The output is left out of the record, since each check's log has it.
        checks=[replace(check, output="") for check in found.checks],
        not_shown=[*waived, *found.not_shown],
        waiver=waiver if waived else "",
        needs_review=bool(to_read),
        review=[*to_read, *found.review],
        proof=next(iter(found.proofs), None),
        criteria_review=next(iter(found.reviews), None),
    )
    if run.settings.no_tests and not found.checks:
        progress.result.not_shown.append(f"{UNTESTED} (--no-tests)")
    text = summaries.verdict(run, step)
    run.events.append(events.passed(step.id, text, [commit.sha for commit in verdict.commits]))
    run.events += [events.remark(new) for new in review_problems(run) if new not in told]
    run.log(step.id, "PASSED", text, **_log_fields(progress))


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
        "evidence": progress.evidence,
        **result.as_data(),
    }
