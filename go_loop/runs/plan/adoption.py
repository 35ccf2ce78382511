"""Making the plan's file, as the person has left it, the run's contract."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from go_loop.checkouts import worktrees
from go_loop.engine import contract
from go_loop.engine.errors import Refusal
from go_loop.engine.messages import PLAN_CHANGED
from go_loop.engine.paths import tree_of
from go_loop.engine.run import Run
from go_loop.engine.statuses import OPEN
from go_loop.engine.text import some, tagged
from go_loop.options.request import Request
from go_loop.plans.source import Reading
from go_loop.runs.handle import RunHandle
from go_loop.runs.plan import plan_file
from go_loop.runs.plan.last_seen import marked_after_crash


class Adoption(NamedTuple):
    remarks: list[str]
    is_adopted: bool = False
    has_other_checks: bool = False  # The baseline no longer applies.
    needs_new_suite: bool = False


def adopt_stories(handle: RunHandle, request: Request, unchecked: set[str]) -> Adoption:
    run = handle.run
    remarks = _trust_later_marks(handle)
    for step_id in unchecked:
        run.steps[step_id].turns.unjudged = True
    adoption = adopt_file(run, request, unchecked)
    if adoption.is_adopted:
        plan_file.keep_original(handle)
        run.log_inherited()
        _update_workers_copies(run)
    return adoption._replace(remarks=remarks + adoption.remarks)


def _update_workers_copies(run: Run) -> None:
    """Otherwise the old text in a worker's copy would count as that worker's own edit."""
    trees = {tree_of(run, step) for step in run.having(*OPEN)} - {run.tree}
    for tree in filter(os.path.isdir, trees):
        with suppress(Refusal):
            if plan_file.breaches_in(run, tree, plan_file.read_in(run, tree)):
                worktrees.copy_in(Path(run.root), Path(tree), Path(run.plan.path))


def adopt_file(run: Run, request: Request, unchecked: set[str]) -> Adoption:
    """The marks of the `unchecked` stories came with an agent's work, so they are not trusted."""
    try:
        reading = plan_file.read_in(run, run.tree)
    except Refusal as refusal:
        return Adoption([str(refusal)])
    changes = contract.differences(run, reading.plan, reading.skipped)
    if not request.reload and not run.ending.intact:
        differs = f"The file differs from the run's copy: {some(changes, 5)}."
        advice = "The run keeps to its own copy. To use the file instead, give --reload."
        return Adoption([f"{differs} {advice}"] if changes else [])
    has_other_checks = reading.plan.verify != run.plan.verify
    _adopt_budget(run, reading.plan.budget, request)
    if run.running:
        reading = _with_ids_of_stories_under_way(run, reading)
    changes += _adopt_steps(run, reading, unchecked)
    remarks = []
    if changes:
        remarks = ["Adopted from the file:", *(f"  {change}" for change in changes[:50])]
    elif request.reload:
        remarks = ["The file has no changes to adopt."]
    return Adoption(remarks, is_adopted=True, has_other_checks=has_other_checks)


def _with_ids_of_stories_under_way(run: Run, reading: Reading) -> Reading:
    """A reworded story that is under way keeps its id, and so its turn and its commits."""
    in_file = contract.counterparts(run, reading.plan)
    for step in run.having("active"):
        new = in_file.get(step.id, step)
        if new.id != step.id:
            step.title = new.title  # By these two, a reading knows a story of the contract.
            step.place = new.place
            reading = plan_file.read_in(run, run.tree)
    return reading


def _adopt_steps(run: Run, reading: Reading, unchecked: set[str]) -> list[str]:
    """Returns what has changed about the steps' statuses."""
    plan = replace(reading.plan, path=run.plan.path, log=run.plan.log)
    was = {step_id: progress.status for step_id, progress in run.steps.items()}
    # A mark that counts as set back is never trusted.
    run.ending.set_back += sorted(unchecked)
    contract.adopt(run, plan, reading.done, reading.skipped, trust_marks=run.ending.tidied)
    changes = []
    for step_id, progress in run.steps.items():
        progress.feedback = [
            text for text in progress.feedback if not text.startswith(PLAN_CHANGED)
        ]
        if was.get(step_id, progress.status) != progress.status:
            changes.append(f"story {tagged(step_id)} was {was[step_id]} and is {progress.status}")
    unproven = [step.id for step in run.having(*OPEN) if step.id in reading.done]
    if unproven:
        changes.append(
            f"marked as done, but not checked yet: {some(unproven)} "
            "(`go-loop accept` skips the check)"
        )
    return changes


def _trust_later_marks(handle: RunHandle) -> list[str]:
    """As after a pause, a story that the agent has worked on is checked all the same."""
    run = handle.run
    marked = marked_after_crash(run, handle.folder) - set(run.ending.set_back)
    trusted = [step.id for step in run.having("pending") if step.id in marked]
    if not trusted:
        return []
    for step_id in trusted:
        run.steps[step_id].move_to("inherited")
    run.log_inherited()
    return [f"Marked as done since the crash, and trusted: {some(list(map(tagged, trusted)))}"]


def _adopt_budget(run: Run, budget: dict[str, Any], request: Request) -> None:
    """A limit that was edited in the goal file counts as if the command line had named it."""
    edited = {}
    for name, value in budget.items():
        if value != run.plan.budget.get(name) and name not in request.named:
            edited[name] = value
    run.settings = replace(run.settings, **edited)
    request.named = request.named | edited
