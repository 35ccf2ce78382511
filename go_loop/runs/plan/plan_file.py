"""The PRD as it is on disk during a run."""

import os
from collections.abc import Collection
from pathlib import Path

from go_loop.engine.contract import breaches, is_another_plan
from go_loop.engine.errors import Refusal
from go_loop.engine.messages import prd_objection
from go_loop.engine.paths import moved
from go_loop.engine.run import Run
from go_loop.engine.statuses import DONE
from go_loop.engine.text import some
from go_loop.plans.registry import source_of
from go_loop.plans.source import PlanSource, Reading
from go_loop.runs.handle import RunHandle
from go_loop.runs.plan.last_seen import look_at_plan
from go_loop.store.files import write_atomic


def path_in(run: Run, tree: str) -> Path:
    """The plan's path for this tree.

    If the plan was never committed, a worktree lacks it, and the original is used.
    """
    there = moved(run, run.plan.path, tree)
    return Path(there if os.path.exists(there) else run.plan.path)


def source_in(run: Run, tree: str) -> PlanSource:
    return source_of(run.plan, path_in(run, tree))


def read_in(run: Run, tree: str) -> Reading:
    """The plan as it is now. For a story with no mark, the run knows whether it is done."""
    reading = source_in(run, tree).read()
    unmarked = {(step.id, step.title) for step in run.plan.steps if step.has_no_mark}
    for step in reading.plan.steps:
        if step.has_no_mark and (step.id, step.title) in unmarked:
            reading.done.discard(step.id)
            if run.steps[step.id].status in DONE:
                reading.done.add(step.id)
    return reading


def inspect(handle: RunHandle, tree: str) -> tuple[set[str], list[str]]:
    """The stories marked as done, and our objection if the contract was broken."""
    run = handle.peek()
    look_at_plan(handle)
    try:
        reading = read_in(run, tree)
    except Refusal as refusal:
        return set(), [_objection(handle, tree, [str(refusal).rstrip(".")])]
    problems = breaches(run, reading.plan, reading.skipped)
    if not problems:
        return reading.done, []
    return reading.done, [_objection(handle, tree, problems)]


def _objection(handle: RunHandle, tree: str, problems: list[str]) -> str:
    """The edit may be the person's. A hook tells of it in the middle of a turn, so copy it now."""
    from go_loop.runs.safekeeping.backups import copy_before_asking

    run = handle.run
    path = Path(os.path.realpath(path_in(run, tree)))
    folder = Path(tree) if path.is_relative_to(tree) else path.parent
    name = str(path.relative_to(folder))
    objection = prd_objection(some(problems, 5), str(_original(handle)), name)
    [told] = copy_before_asking(handle, [objection], "undo", folder, head="")
    return told.text


def _suffix(run: Run) -> str:
    if run.plan.format in ("yaml", "bmad"):
        return ".yaml"
    return ".md" if run.plan.format else ".json"


def _original(handle: RunHandle) -> Path:
    run = handle.run
    return handle.folder / f"prd{_suffix(run)}"


def keep_original(handle: RunHandle) -> None:
    run = handle.run
    write_atomic(_original(handle), path_in(run, run.tree).read_bytes())


def set_back_unearned(run: Run, by_person: Collection[str]) -> list[str]:
    """Clear the marks that were set in this run on stories that did not pass, and name them."""
    earned = {step.id for step in run.having(*DONE)}.union(by_person)
    contract = {step.id: step for step in run.plan.steps}
    cleared: list[str] = []
    for path in {path_in(run, run.tree), Path(run.plan.path)}:
        source = source_of(run.plan, path)
        reading = source.read()
        if is_another_plan(run, reading.plan):
            continue
        unearned = reading.done - earned
        steps = []
        for step in reading.plan.steps:
            if step.id in unearned and not step.has_no_mark:
                steps.append(contract.get(step.id, step))
        source.mark(steps, done=False)
        cleared += [step.id for step in steps if step.id not in cleared]
    return cleared
