"""How a run stands or ended, as plain text for the person."""

from collections import Counter
from collections.abc import Collection, Iterator

from go_loop.engine.budget import elapsed
from go_loop.engine.concerns import (
    concerns,
    doubts_about_the_run,
    exposed_files,
    losses,
    not_shown,
    open_cases_of,
    open_gaps,
)
from go_loop.engine.evidence import Commit, labels_of
from go_loop.engine.order import current, held, keep_going_would_help
from go_loop.engine.plan import Step
from go_loop.engine.plan_edits import edit_in_words
from go_loop.engine.position import not_done, position
from go_loop.engine.remedies import Remedy, reload, way_on, ways_to_merge
from go_loop.engine.rules import rules_of
from go_loop.engine.run import Run
from go_loop.engine.subscription import usage_lines
from go_loop.engine.text import (
    counted,
    duration,
    joined,
    some,
    tagged,
)

MOST_STORIES = 30  # in a summary; `go-loop report` has them all


def name_of(run: Run, step: Step) -> str:
    return rules_of(run).name_of(step)


def evidence_in_words(labels: list[str]) -> str:
    return " and ".join(labels) or "unproven"


def status_in_words(run: Run, step: Step) -> str:
    progress = run.steps[step.id]
    if progress.result.answer:
        return "answered, with no change"
    words: list[str] = [progress.status]
    if progress.labels or rules_of(run).lacks_evidence(progress):
        words.append(evidence_in_words(progress.labels))
    if progress.is_held:
        words.append("held")
    if progress.result.needs_review:
        words.append("needs review")
    return ", ".join(words)


def verdict(run: Run, step: Step) -> str:
    """One line on a settled step, with whatever was not shown."""
    progress = run.steps[step.id]
    result = progress.result
    commit = f"({result.commits[-1].sha[:7]})" if result.commits else ""
    how = rules_of(run).how_it_passed(progress)
    outcome = joined(" ", name_of(run, step), status_in_words(run, step), commit, how)
    if run.settings.escalate_to:
        outcome = joined(" · ", outcome, progress.passed_by)
    waiver = f"waiver: {result.waiver}" if result.waiver else ""
    why_unproven = "" if labels_of(result.evidence) else result.words
    return joined(
        " · ", outcome, *not_shown(result), waiver, *result.to_check, why_unproven, result.answer
    )


def evidence_counts(run: Run) -> list[str]:
    earned = Counter(label for progress in run.steps.values() for label in progress.labels)
    counts = dict(sorted(earned.items()))
    counts["unproven"] = sum(map(rules_of(run).lacks_evidence, run.steps.values()))
    counts["done before"] = len(run.having("inherited"))
    return [f"{count} {label}" for label, count in counts.items() if count]


def figures(run: Run, now: float) -> list[str]:
    """What was done, and what that took."""
    spent = run.budget.spent
    parts = []
    if totals := rules_of(run).totals():
        parts += [totals, *evidence_counts(run)]
    if totals or commit_count(run):
        parts.append(counted(commit_count(run), "commit"))
    parts += [counted(spent.iterations, "iteration"), duration(elapsed(run, now))]
    if spent.usd:
        on_reviews = f"(${run.budget.review_usd:.2f} on reviews)" if run.budget.review_usd else ""
        parts.append(joined(" ", f"${spent.usd:.2f}", on_reviews))
    return parts


def commit_count(run: Run) -> int:
    return len({sha for progress in run.steps.values() for sha in progress.commit_ids})


def headline(run: Run, now: float) -> str:
    return " · ".join([joined(": ", f"go-loop {run.status}", run.reason), *figures(run, now)])


def at_work_elsewhere(run: Run) -> str:
    """One line on a live run that has a worktree of its own."""
    return joined(" · ", f"Run {run.id} is at work in {run.root}", position(run, None))


def summary(run: Run, now: float, told: Collection[str] = ()) -> str:
    """How a run stands or ended, and how to go on. The lines `told` are on the screen already."""
    lines = [headline(run, now), *exposed_files(run)]
    lines += [f"  {line}" for line in _on_each_step(run) if line not in told]
    lines += [
        line
        for line in losses(run) + open_gaps(run) + doubts_about_the_run(run)
        if line not in told
    ]
    if told:  # The verdicts may have scrolled away.
        lines += _to_look_at(run)
    if run.ending.set_back:
        stories = some([tagged(step_id) for step_id in run.ending.set_back])
        lines.append(
            f"The plan had {stories} marked as done without a pass. go-loop cleared that mark, "
            "and did not commit the change."
        )
    lines += [
        f"Open case {case}: answer with /go-advise TEXT or `go-loop snag advise {case}`"
        for case in open_cases(run)
    ]
    if run.plan.has_stories and run.status != "complete" and (first := current(run)):
        lines.append(f"{'Now' if run.running else 'Next'}: {name_of(run, first)} - {first.title}")
    if run.waits_for_person:
        lines.append("It is waiting for your answer in Claude Code.")
    lines += usage_lines(run, now)
    if run.running and run.budget.retry_at > now:
        lines.append(
            f"Waiting out an API failure; trying again in {duration(run.budget.retry_at - now)}."
        )
    return "\n".join(lines + [f"{purpose}: {command}" for purpose, command in next_steps(run)])


def _on_each_step(run: Run) -> Iterator[str]:
    settled = run.having("passed", "accepted", "skipped")
    for index, step in enumerate(settled):
        result = run.steps[step.id].result
        if len(settled) - index <= MOST_STORIES or not_shown(result) or result.to_check:
            yield verdict(run, step)
    for step in run.having("active", "parked"):
        progress = run.steps[step.id]
        if progress.feedback and progress.snag.kind != "blocked":
            yield not_done(run, step)
        if progress.status == "parked" and not run.reason.endswith(progress.snag.reason):
            yield f"{name_of(run, step)} is parked: {progress.snag.reason}"
    for step in held(run):
        yield f"{name_of(run, step)} is held. {edit_in_words(run, step)}"
    yield from unlanded(run)


def _to_look_at(run: Run) -> list[str]:
    names = [
        f"{tagged(concern.step.id)} ({concern.kind})"
        for concern in concerns(run)
        if concern.step and concern.kind in ("unproven", "disputed", "waiver")
    ]
    return [f"To look at: {some(names, 10)}"] if names and run.plan.has_stories else []


def next_steps(run: Run) -> list[Remedy]:
    """What the person can do now that the run has ended, each with its command."""
    if run.running:
        return []
    report = Remedy("To read the report", f"go-loop report {run.id}")
    if run.status != "complete":
        adopt = reload(run) if held(run) else ()
        return [report, *adopt, Remedy("To go on", way_on(run)), *_past_the_snag(run)]
    if run.plan.origin and run.plan.origin.kind == "pull request":
        return [
            Remedy("To read the replies, and the lines that push and post them", report.command)
        ]
    return [report, *ways_to_merge(run)]


def _past_the_snag(run: Run) -> list[Remedy]:
    if not keep_going_would_help(run):
        return []
    if run.holder.driver == "agent":  # Its own resume takes no such option.
        return [Remedy("Or do the other stories now", f"go-loop resume {run.id} --keep-going")]
    return [Remedy("Or go on to the other stories", f"{way_on(run)} --keep-going")]


def unlanded(run: Run) -> list[str]:
    return [
        f"{name_of(run, step)} has work that has not landed in {run.steps[step.id].worktree.path}"
        for step in run.having("active", "parked", "skipped")
        if run.steps[step.id].worktree.path and not run.steps[step.id].result.answer
    ]


def open_cases(run: Run) -> list[str]:
    return [case for progress in run.steps.values() for case in open_cases_of(progress)]


def work_shown_by_once(run: Run, step: Step, commits: list[Commit], diffstat: str) -> str:
    """What --once adds to the summary."""
    lines = [f"Review of {name_of(run, step)}:"]
    lines += [f"  commit {commit.sha[:7]} {commit.subject}" for commit in commits]
    lines += [f"  {line}" for line in diffstat.splitlines()]
    return "\n".join(lines)
