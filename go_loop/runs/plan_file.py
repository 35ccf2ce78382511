"""The PRD as it is on disk during a run."""

import os
import zlib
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
from go_loop.store.files import write_atomic
from go_loop.store.records import Records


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


def inspect(records: Records, run: Run, tree: str) -> tuple[set[str], list[str]]:
    """The stories flagged as done, and our objection if the contract was broken."""
    path = path_in(run, tree)
    try:
        prd = read_in(run, tree)
        flagged, problems = prd.done, breaches(run, prd.plan, prd.skipped)
    except Refusal as refusal:
        flagged, problems = set(), [str(refusal).rstrip(".")]
    if not problems:
        return flagged, []
    original = _original(records, run)
    return flagged, [prd_objection(some(problems, 5), _back_up(records, run, path), str(original))]


def _suffix(run: Run) -> str:
    return {"markdown": ".md", "yaml": ".yaml"}.get(run.plan.format, ".json")


def _original(records: Records, run: Run) -> Path:
    return records.folder(run.id) / f"prd{_suffix(run)}"


def keep_original(records: Records, run: Run) -> None:
    write_atomic(_original(records, run), path_in(run, run.tree).read_bytes())


def _back_up(records: Records, run: Run, path: Path) -> str:
    """Save a copy of the changed plan.

    The edit may be the person's, and the agent is about to be asked to undo it.
    """
    if not path.is_file():
        return ""
    data = path.read_bytes()
    backup = records.folder(run.id) / "backups" / f"prd-{zlib.crc32(data):08x}{_suffix(run)}"
    if not backup.exists():
        write_atomic(backup, data)
        records.remark(run.id, f"The PRD was changed; this version is kept as {backup}.")
    return str(backup)


def set_back_unearned(run: Run) -> list[str]:
    """Clear the flags that were set in this run on stories that did not pass, and name them."""
    earned = {step.id for step in run.having(*DONE)}
    contract = {step.id: step for step in run.plan.steps}
    cleared: list[str] = []
    for path in {path_in(run, run.tree), Path(run.plan.path)}:
        source = source_of(run.plan, path)
        prd = source.read()
        unearned = set() if is_another_plan(run, prd.plan) else prd.done - earned
        steps = [
            contract.get(s.id, s) for s in prd.plan.steps if s.id in unearned and not s.has_no_mark
        ]
        source.mark(steps, done=False)
        cleared += [step.id for step in steps if step.id not in cleared]
    return cleared
