"""How a run stands or ended, as plain text for the person."""

from collections import Counter

from go_loop.engine.budget import elapsed
from go_loop.engine.evidence import Commit
from go_loop.engine.order import current
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.statuses import DONE, SETTLED
from go_loop.engine.text import counted, duration, first_line, joined, some, tagged

MOST_STORIES = 30  # in a summary; `go-loop report` has them all


def position(run: Run, step: Step | None) -> str:
    iteration = f"iteration {run.budget.spent.iterations}/{run.budget.limit.iterations}"
    if not run.plan.has_stories:
        return iteration
    number = len(run.having(*SETTLED)) + (step is not None)
    return f"story {number}/{len(run.plan.steps)} · {iteration}"


def name_of(run: Run, step: Step) -> str:
    if run.plan.has_stories:
        return f"story {tagged(step.id)}"
    return f"goal {step.id}" if run.plan.criteria else "the task"


def evidence_in_words(evidence: list[str]) -> str:
    return " and ".join(evidence) or "unproven"


def status_in_words(run: Run, step: Step) -> str:
    progress = run.steps[step.id]
    is_judged = run.plan.has_stories and progress.status in ("passed", "accepted")
    evidence = evidence_in_words(progress.evidence) if is_judged or progress.evidence else ""
    flagged = "needs review" if progress.result.needs_review else ""
    return joined(", ", progress.status, evidence, flagged)


def unproven(run: Run) -> list[Step]:
    steps = run.having("passed", "accepted") if run.plan.has_stories else []
    return [step for step in steps if not run.steps[step.id].evidence]


def review_problems(run: Run) -> list[str]:
    """Each reason for which a review could not be had, once."""
    reviews = (progress.result.criteria_review for progress in run.steps.values())
    return list(dict.fromkeys(f"No review: {r.problem}" for r in reviews if r and r.problem))


def verdict(run: Run, step: Step) -> str:
    """One line on a settled step, with whatever was not shown."""
    result = run.steps[step.id].result
    outcome = f"{name_of(run, step)} {status_in_words(run, step)}"
    if result.commits:
        outcome += f" ({result.commits[-1].sha[:7]})"
    if run.plan.needs_promise and not (result.checks or result.evidence):
        outcome += " on the agent's promise; no check was set (--tests, --verify)"
    why_unproven = result.proof.reason if result.proof and not result.evidence else ""
    waiver = f"waiver: {result.waiver}" if result.waiver else ""
    return joined(" · ", outcome, *result.not_shown, waiver, *result.review, why_unproven)


def _evidence_counts(run: Run) -> list[str]:
    counts = Counter(mark for progress in run.steps.values() for mark in progress.evidence)
    counts["unproven"], counts["done before"] = len(unproven(run)), len(run.having("inherited"))
    marks = ("proven", "reviewed", "unproven", "done before")
    return [f"{counts[mark]} {mark}" for mark in marks if counts[mark]]


def headline(run: Run, now: float) -> str:
    parts, spent = [joined(": ", f"go-loop {run.status}", run.reason)], run.budget.spent
    if run.plan.has_stories:
        stories = f"{len(run.having(*DONE))}/{len(run.steps)} stories"
        if skipped := run.having("skipped"):
            stories += f", {len(skipped)} skipped"
        commits = sum(len(progress.result.commits) for progress in run.steps.values())
        parts += [stories, *_evidence_counts(run), counted(commits, "commit")]
    parts += [counted(spent.iterations, "iteration"), duration(elapsed(run, now))]
    on_reviews = f"(${run.budget.review_usd:.2f} on reviews)" if run.budget.review_usd else ""
    return joined(" · ", *parts, joined(" ", f"${spent.usd:.2f}" if spent.usd else "", on_reviews))


def summary(run: Run, now: float) -> str:
    """How a run stands or ended, and how to go on."""
    lines = [headline(run, now)]
    shown = run.having("passed", "accepted", "skipped")
    for index, step in enumerate(shown):
        progress = run.steps[step.id]
        if (
            len(shown) - index <= MOST_STORIES
            or progress.result.not_shown
            or progress.result.review
        ):
            lines.append(f"  {verdict(run, step)}")
    for step in run.having("active", "parked"):
        progress = run.steps[step.id]
        lines += [f"  {name_of(run, step)}: {first_line(t)}" for t in progress.feedback]
        if progress.status == "parked":
            lines.append(f"  {name_of(run, step)} is parked: {progress.snag.reason}")
    lines += [f"  {line}" for line in unlanded(run)]
    lines += losses(run) + review_problems(run)
    if run.ending.set_back:
        lines.append(
            f"Set back the unearned done flag of: {some(run.ending.set_back)} (not committed)."
        )
    lines += [
        f"Open case {case}: answer with /go-advise TEXT or `go-loop snag advise {case}`"
        for case in open_cases(run)
    ]
    if run.plan.has_stories and run.status != "complete" and (first := current(run)):
        lines.append(f"{'Now' if run.running else 'Next'}: {name_of(run, first)} - {first.title}")
    if run.waits_for_person:
        lines.append("It is waiting for your answer in Claude Code.")
    if run.running and run.budget.retry_at > now:
        lines.append(
            f"Waiting out an API failure; trying again in {duration(run.budget.retry_at - now)}."
        )
    if run.status not in ("running", "complete"):
        lines.append(f"To go on: {way_on(run)}")
    return "\n".join(lines)


def unlanded(run: Run) -> list[str]:
    return [
        f"{name_of(run, step)} has work that has not landed in {run.steps[step.id].worktree.path}"
        for step in run.having("active", "parked", "skipped")
        if run.steps[step.id].worktree.path
    ]


def losses(run: Run) -> list[str]:
    return [
        f"The uncommitted changes that the run found in {some(backup.lost, 10)} are no longer "
        f"there. Copies are in {backup.folder}"
        for backup in run.uncommitted.backups
        if backup.lost
    ]


def way_on(run: Run) -> str:
    more_ticks = (
        " --max-ticks N" if run.budget.spent.iterations >= run.budget.limit.iterations else ""
    )
    return {
        "session": "/go --resume",
        "headless": f"go-loop resume {run.id}",
        "agent": f"go-loop agent resume {run.holder.name}{more_ticks}",
    }[run.holder.driver]


def open_cases(run: Run) -> list[str]:
    return [
        case
        for progress in run.steps.values()
        for case in progress.snag.cases
        if case not in progress.snag.advice and progress.status not in SETTLED
    ]


def review(run: Run, step: Step, commits: list[Commit], diffstat: str) -> str:
    """What --once adds to the summary."""
    progress = run.steps[step.id]
    lines = [f"Review of {name_of(run, step)}:"]
    lines += [f"  commit {commit.sha[:7]} {commit.subject}" for commit in commits]
    lines += [f"  {line}" for line in diffstat.splitlines()]
    lines += [f"  {check.name}: {check.outcome}" for check in progress.result.checks]
    return "\n".join(lines)
