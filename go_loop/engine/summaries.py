"""How a run stands or ended, as plain text for the person."""

from go_loop.engine.budget import elapsed
from go_loop.engine.evidence import Commit
from go_loop.engine.order import current
from go_loop.engine.plan import Step
from go_loop.engine.run import DONE, SETTLED, Run, tagged
from go_loop.engine.text import counted, duration, some

MOST_STORIES = 30  # in a summary; `go-loop report` has them all


def position(run: Run, step: Step | None) -> str:
    iteration = f"iteration {run.spent.iterations}/{run.limit.iterations}"
    if run.plan.mode != "prd":
        return iteration
    number = len(run.having(*SETTLED)) + (step is not None)
    return f"story {number}/{len(run.plan.steps)} · {iteration}"


def name_of(run: Run, step: Step) -> str:
    names = {"prd": f"story {tagged(step.id)}", "goal": f"goal {step.id}"}
    return names.get(run.plan.mode, "the task")


def verdict(run: Run, step: Step) -> str:
    """One line on a settled step, with whatever was not shown."""
    progress = run.steps[step.id]
    parts = [f"{name_of(run, step)} {progress.status}"]
    if progress.commits:
        parts[0] += f" ({progress.commits[-1].sha[:7]})"
    if run.plan.mode == "generic" and not progress.checks:
        parts[0] += " on the agent's promise; no check was set (--verify)"
    parts += ["needs review"] * progress.needs_review + progress.not_shown
    parts += [f"waiver: {progress.waiver}"] * bool(progress.waiver) + progress.review
    return " · ".join(parts)


def headline(run: Run, now: float) -> str:
    parts = [f"go-loop {run.status}" + (f": {run.reason}" if run.reason else "")]
    if run.plan.mode == "prd":
        commits = sum(len(progress.commits) for progress in run.steps.values())
        skipped = len(run.having("skipped"))
        stories = f"{len(run.having(*DONE))}/{len(run.steps)} stories"
        parts += [stories + f", {skipped} skipped" * bool(skipped), counted(commits, "commit")]
    parts += [counted(run.spent.iterations, "iteration"), duration(elapsed(run, now))]
    return " · ".join(parts + [f"${run.spent.usd:.2f}"] * bool(run.spent.usd))


def summary(run: Run, now: float) -> str:
    """How a run stands or ended, and how to go on."""
    lines = [headline(run, now)]
    shown = run.having("passed", "accepted", "skipped")
    for index, step in enumerate(shown):
        progress = run.steps[step.id]
        if len(shown) - index <= MOST_STORIES or progress.not_shown or progress.review:
            lines.append(f"  {verdict(run, step)}")
    for step in run.having("active", "parked"):
        progress = run.steps[step.id]
        lines += [f"  {name_of(run, step)}: {t.partition(chr(10))[0]}" for t in progress.feedback]
        if progress.status == "parked":
            lines.append(f"  {name_of(run, step)} is parked: {progress.reason}")
    lines += [f"  {line}" for line in unlanded(run)]
    lines += losses(run)
    if run.set_back:
        lines.append(f"Set back the unearned done flag of: {some(run.set_back)} (not committed).")
    lines += [
        f"Open case {case}: answer with /go-advise TEXT or `go-loop snag advise {case}`"
        for case in open_cases(run)
    ]
    if run.plan.mode == "prd" and run.status != "complete" and (first := current(run)):
        lines.append(f"{'Now' if run.running else 'Next'}: {name_of(run, first)} - {first.title}")
    if run.running and run.retry_at > now:
        lines.append(f"Waiting out an API failure; trying again in {duration(run.retry_at - now)}.")
    if run.status not in ("running", "complete"):
        lines.append(f"To go on: {way_on(run)}")
    return "\n".join(lines)


def unlanded(run: Run) -> list[str]:
    return [
        f"{name_of(run, step)} has work that has not landed in {run.steps[step.id].tree}"
        for step in run.having("active", "parked", "skipped")
        if run.steps[step.id].tree
    ]


def losses(run: Run) -> list[str]:
    return [
        f"The uncommitted changes that the run found in {some(backup.lost, 10)} are no longer "
        f"there. Copies are in {backup.folder}"
        for backup in run.backups
        if backup.lost
    ]


def way_on(run: Run) -> str:
    more_ticks = " --max-ticks N" * (run.spent.iterations >= run.limit.iterations)
    return {
        "session": "/go --resume",
        "headless": f"go-loop resume {run.id}",
        "agent": f"go-loop agent resume {run.holder.name}{more_ticks}",
    }[run.holder.driver]


def open_cases(run: Run) -> list[str]:
    return [
        case
        for progress in run.steps.values()
        for case in progress.cases
        if case not in progress.advice and progress.status not in SETTLED
    ]


def review(run: Run, step: Step, commits: list[Commit], diffstat: str) -> str:
    """What --once adds to the summary."""
    progress = run.steps[step.id]
    lines = [f"Review of {name_of(run, step)}:"]
    lines += [f"  commit {commit.sha[:7]} {commit.subject}" for commit in commits]
    lines += [f"  {line}" for line in diffstat.splitlines()]
    lines += [f"  {check.name}: {check.outcome}" for check in progress.checks]
    return "\n".join(lines)
