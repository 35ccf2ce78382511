"""A run as data, for `--json`."""

from dataclasses import asdict
from typing import Any

from go_loop.engine.budget import elapsed
from go_loop.engine.concerns import (
    Concern,
    concerns,
    doubts_about_the_run,
    exposed_files,
    losses,
    not_shown,
    open_gaps,
)
from go_loop.engine.order import current, remaining
from go_loop.engine.plan import Step
from go_loop.engine.plan_edits import text_of
from go_loop.engine.progress import Progress
from go_loop.engine.rules import rules_of
from go_loop.engine.run import Run
from go_loop.engine.standings import standings
from go_loop.engine.statuses import DONE
from go_loop.engine.subscription import current_windows
from go_loop.engine.summaries import (
    name_of,
    open_cases,
)
from go_loop.engine.text import joined


def to_check_by_hand(run: Run) -> list[str]:
    found = exposed_files(run) + losses(run) + open_gaps(run) + doubts_about_the_run(run)
    for step in run.plan.steps:
        progress, name = run.steps[step.id], name_of(run, step)
        if labels := not_shown(progress.result):
            waiver = f" Waiver: {progress.result.waiver}" if progress.result.waiver else ""
            mark = " needs review" if progress.result.needs_review else ""
            found.append(f"{name}{mark}: {'; '.join(labels)}.{waiver}")
        found += [f"{name}: {item}" for item in progress.result.to_check]
        if progress.status == "passed" and rules_of(run).lacks_evidence(progress):
            found.append(joined(" ", f"{name} is unproven.", progress.result.words))
        if progress.status == "accepted":
            found.append(f"{name}: accepted on the person's word, not checked.")
        elif progress.status == "passed" and not (
            progress.result.checks or progress.result.not_shown
        ):
            found.append(f"{name}: no check was run.")
    return found + [f"open case {case}: go-loop snag show {case}" for case in open_cases(run)]


def overview(run: Run, now: float) -> dict[str, Any]:
    step = current(run) if run.status != "complete" else None
    return {
        "run_id": run.id,
        "status": run.status,
        "active": run.running,
        "waits_for_person": run.waits_for_person,
        "reason": run.reason,
        "mode": run.plan.mode,
        "name": run.plan.name,
        "title": run.plan.title,
        "path": run.plan.path or None,
        "root": run.root,
        "driver": run.holder.driver,
        "iteration": run.budget.spent.iterations,
        "max_iterations": run.budget.limit.iterations,
        "seconds": round(elapsed(run, now), 1),
        "usd": round(run.budget.spent.usd, 6),
        "review_usd": round(run.budget.review_usd, 6),
        "tokens": run.budget.spent.tokens,
        "usage": [asdict(window) for window in current_windows(run, now).values()],
        "total": len(run.steps),
        "done": len(run.having(*DONE)),
        "left": len(remaining(run)),
        "current": step and step.id,
        "open_cases": open_cases(run),
    }


def details(run: Run, now: float) -> dict[str, Any]:
    stories = [_story(run, step) for step in run.plan.steps]
    needs = [_concern(concern) for concern in concerns(run)]
    return overview(run, now) | {
        "check_by_hand": to_check_by_hand(run),
        "needs_a_person": needs,
        "gaps": [asdict(gap) for gap in run.final_review.gaps],
        "told": run.told,
        "stories": stories,
    }


def _concern(concern: Concern) -> dict[str, Any]:
    return {
        "kind": concern.kind,
        "story": concern.step and concern.step.id,
        "text": concern.text,
        "commands": [remedy._asdict() for remedy in concern.remedies],
    }


def _hold(step: Step, progress: Progress) -> dict[str, str] | None:
    hold = progress.hold
    if not hold or not progress.is_held:
        return None
    return {"edit": hold.edit, "old": text_of(step), "new": hold.new_text}


def _story(run: Run, step: Step) -> dict[str, Any]:
    progress = run.steps[step.id]
    return {
        "id": step.id,
        "title": step.title,
        "status": progress.status,
        "added": bool(step.added_by),
        "added_by": step.added_by or None,
        "held": _hold(step, progress),
        "answer": progress.result.answer or None,
        "attempts": progress.turns.attempts,
        "model": progress.turns.model or None,
        "seconds": round(progress.turns.seconds, 1),
        "commits": [commit.sha for commit in progress.result.commits],
        "unfinished_commits": progress.turns.unfinished_commits,
        "usd": round(progress.turns.usd, 6),
        "checks": [check.as_data("seconds") for check in progress.result.checks],
        "evidence": progress.labels,
        "criteria": [standing._asdict() for standing in standings(run, step)],
        **progress.result.as_data(),
    }
