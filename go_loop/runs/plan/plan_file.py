"""The PRD as it is on disk during a run."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from go_loop.engine.contract import breaches, fixed_stories, is_another_plan
from go_loop.engine.errors import Refusal
from go_loop.engine.messages import prd_objection
from go_loop.engine.paths import moved, relative, tree_of
from go_loop.engine.plan_edits import follow_edits, holds_for
from go_loop.engine.run import Run
from go_loop.engine.statuses import DONE, OPEN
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
    if run.plan.origin:
        reading.skipped = {step.id for step in run.having("skipped")}
    return reading


class Inspection(NamedTuple):
    marked: set[str]  # The stories that are marked as done.
    objections: list[str]  # One, if the contract was broken.
    edited: Collection[str] = ()  # The waiting stories that are to be held.


def inspect(handle: RunHandle, tree: str) -> Inspection:
    run = handle.peek()
    look_at_plan(handle)
    try:
        reading = read_in(run, tree)
    except Refusal as refusal:
        return Inspection(set(), [_objection(handle, tree, [str(refusal).rstrip(".")])])
    problems = breaches_in(run, tree, reading)
    objections = [_objection(handle, tree, problems)] if problems else []
    return Inspection(reading.done, objections, holds_for(run, reading.plan, reading.skipped))


def breaches_in(run: Run, tree: str, reading: Reading) -> list[str]:
    """A worker answers only for its own story. Its copy may be old, and it never lands."""
    stories = fixed_stories(run)
    if tree != run.tree:
        stories = [step for step in run.having(*OPEN) if tree_of(run, step) == tree]
    return breaches(run, stories, reading.plan, reading.skipped)


def head_has_marks(handle: RunHandle, run: Run, marked: set[str]) -> bool:
    """Whether these marks are committed. Any other change to the plan may be the person's."""
    from go_loop.git.file_history import text_in_commit

    copy = handle.folder / "committed" / Path(run.plan.path).name
    try:
        write_atomic(copy, text_in_commit(Path(run.tree), "HEAD", relative(run, run.plan.path)))
        committed = source_of(run.plan, copy).read().done
    except Refusal:
        return False
    stories = {step.id for step in run.having("active", "pending") if not step.has_no_mark}
    return marked & stories <= committed


def follow_file(run: Run) -> None:
    """Call inside an edit. A file that cannot be read is objected to at the next claim."""
    if run.status == "complete" or run.holder.gone:  # The file may have moved on since.
        return
    with suppress(Refusal):
        reading = read_in(run, run.tree)
        follow_edits(run, reading.plan, reading.skipped)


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
