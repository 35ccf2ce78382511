"""A run as Markdown for a pull request, and as data for `--json`."""

import re
from typing import Any

from go_loop.engine.budget import elapsed
from go_loop.engine.order import current, remaining
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.statuses import DONE
from go_loop.engine.summaries import (
    headline,
    losses,
    name_of,
    open_cases,
    review_problems,
    status_in_words,
)
from go_loop.engine.text import duration, joined


def _plain(text: str) -> str:
    """Other people's text, kept from being read as Markdown, HTML or a mention."""
    escaped = re.sub(r"([\\`*\[\]|]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(text.split()))
    return escaped.replace("<", "&lt;").replace("@", "&#64;")


def to_check_by_hand(run: Run) -> list[str]:
    found = losses(run) + review_problems(run)
    for step in run.plan.steps:
        progress, name = run.steps[step.id], name_of(run, step)
        if progress.result.not_shown:
            waiver = f" Waiver: {progress.result.waiver}" if progress.result.waiver else ""
            mark = " needs review" if progress.result.needs_review else ""
            found.append(f"{name}{mark}: {'; '.join(progress.result.not_shown)}.{waiver}")
        found += [f"{name}: {item}" for item in progress.result.review]
        if run.plan.has_stories and progress.status == "passed" and not progress.evidence:
            proof = progress.result.proof
            found.append(joined(" ", f"{name} is unproven.", proof.reason if proof else ""))
        if progress.status == "accepted":
            found.append(f"{name}: accepted on the person's word, not checked.")
        elif progress.status == "passed" and not (
            progress.result.checks or progress.result.not_shown
        ):
            found.append(f"{name}: no check was run.")
    return found + [f"open case {case}: go-loop snag show {case}" for case in open_cases(run)]


def report(run: Run, now: float) -> str:
    by_hand = [f"- {_plain(item)}" for item in to_check_by_hand(run)]
    lines = [f"# {_plain(run.plan.title)}", "", _plain(headline(run, now)), ""]
    lines += ["## Check by hand", "", *(by_hand or ["Nothing was waived, flaky or changed."]), ""]
    lines += ["## Stories" if run.plan.has_stories else "## Result", ""]
    lines += ["| Id | Title | Status | Commits | Checks | Attempts | Time |", "|---" * 7 + "|"]
    return "\n".join(lines + [_row(run, step) for step in run.plan.steps])


def _row(run: Run, step: Step) -> str:
    progress = run.steps[step.id]
    cells = (
        step.id,
        step.title,
        status_in_words(run, step),
        " ".join(commit.sha[:7] for commit in progress.result.commits),
        "; ".join(f"{check.name}: {check.outcome}" for check in progress.result.checks),
        str(progress.turns.attempts),
        duration(progress.turns.seconds),
    )
    return "| " + " | ".join(map(_plain, cells)) + " |"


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
        "total": len(run.steps),
        "done": len(run.having(*DONE)),
        "left": len(remaining(run)),
        "current": step and step.id,
        "open_cases": open_cases(run),
    }


def details(run: Run, now: float) -> dict[str, Any]:
    stories = [_story(run, step) for step in run.plan.steps]
    return overview(run, now) | {"check_by_hand": to_check_by_hand(run), "stories": stories}


def _story(run: Run, step: Step) -> dict[str, Any]:
    progress = run.steps[step.id]
    return {
        "id": step.id,
        "title": step.title,
        "status": progress.status,
        "attempts": progress.turns.attempts,
        "seconds": round(progress.turns.seconds, 1),
        "commits": [commit.sha for commit in progress.result.commits],
        "checks": [check.as_data("seconds") for check in progress.result.checks],
        "evidence": progress.evidence,
        **progress.result.as_data(),
    }
