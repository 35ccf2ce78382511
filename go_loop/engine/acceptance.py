"""Recording a pass, with its evidence."""

from dataclasses import replace

from go_loop.engine.facts import Facts
from go_loop.engine.gaps import UNTESTED, WEAKENED, checks_of, gaps
from go_loop.engine.plan import Step
from go_loop.engine.run import Progress, Run
from go_loop.engine.summaries import verdict
from go_loop.engine.text import some

MOST_FILES = 20  # of a commit, kept in the record


def accept(run: Run, step: Step, waiver: str, facts: Facts) -> None:
    progress, waived = run.steps[step.id], gaps(run, step, facts)
    progress.status, progress.feedback = "passed", []
    progress.theirs, progress.protected = {}, {}
    commits = facts.commits.get(step.id, [])
    progress.commits = [replace(commit, files=commit.files[:MOST_FILES]) for commit in commits]
    progress.checks = checks_of(step, facts)
    progress.not_shown = list(dict.fromkeys(gap.mark for gap in waived))
    progress.waiver = waiver if waived else ""
    progress.needs_review = WEAKENED in progress.not_shown
    progress.review = [gap.text for gap in waived if gap.mark == WEAKENED]
    progress.review += facts.suite.review if facts.suite else []
    if facts.suite and facts.suite.failing:
        progress.not_shown.append(f"known failures: {some(facts.suite.failing, 5)}")
    if run.settings.no_tests and not progress.checks:
        progress.not_shown.append(f"{UNTESTED} (--no-tests)")
    elif step.verify and not (waived or run.settings.no_tests or _saw_tests(step, facts)):
        progress.review.append("no tests were seen to run, only the story's own verify")
    for check in progress.checks:
        check.output = ""  # the log has it, and the record stays small
    run.tell("passed", verdict(run, step), step.id)
    run.log(step.id, "PASSED", verdict(run, step), **_evidence(progress))


def _saw_tests(step: Step, facts: Facts) -> bool:
    has_suite = facts.suite and not facts.suite.no_tests
    return bool(has_suite) or any(check.tests for check in checks_of(step, facts))


def _evidence(progress: Progress) -> dict[str, object]:
    last = progress.commits[-1] if progress.commits else None
    return {
        "commit": last and last.sha,
        "subject": last and last.subject,
        "files": last.files[:5] if last else [],
        "checks": [
            {"command": check.name, "exit_status": check.exit_status, "seconds": check.seconds}
            for check in progress.checks
        ],
        "seconds": round(progress.seconds, 1),
        "not_shown": progress.not_shown,
        "waiver": progress.waiver,
        "needs_review": progress.needs_review,
        "review": progress.review,
    }
