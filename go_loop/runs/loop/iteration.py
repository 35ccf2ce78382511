"""The loop, as every driver goes round it: `next_turn`, the agent works, `judge`, `record`.

A re-feed passes through here, so what it seldom needs is imported on demand.
"""

import os
import time
from collections.abc import Collection
from itertools import count
from pathlib import Path

from go_loop.engine import events, transitions
from go_loop.engine.errors import Interrupted
from go_loop.engine.messages import for_agent
from go_loop.engine.order import ready, remaining
from go_loop.engine.paths import bookkeeping, tree_of
from go_loop.engine.plan import Step
from go_loop.engine.progress import StartingPoint
from go_loop.engine.run import Run
from go_loop.engine.stuck import holds_up_others
from go_loop.engine.summaries import position
from go_loop.gates.commands import final_checks
from go_loop.gates.registry import describe_gates
from go_loop.git.hidden import hidden_files
from go_loop.git.listing import protected_files
from go_loop.git.snapshot import fingerprint, snapshot
from go_loop.runs.loop.judge import Judgement, workbench_for
from go_loop.runs.transaction import edit_as_holder, end_run
from go_loop.store.home import home
from go_loop.store.records import Records
from go_loop.system.stopping import Stop

SESSION_BRIEFING = 5_000  # A session is sent the briefing anew at each re-feed.


def next_turn(
    records: Records, run: Run, stop: Stop, busy: Collection[str] = (), begin: bool = True
) -> tuple[Run, Step | None]:
    """End the run if it is over. Otherwise hand out a step that is ready and not `busy`.

    Whatever takes time is done outside the lock, and then the run is looked at again.
    """
    start, latest = None, records.peek(run.id)
    if begin and latest.settings.jobs == 1 and _is_between_steps(records, latest):
        start = starting_point(latest, Path(latest.tree), stop)
    while True:
        with edit_as_holder(records, run) as run:
            step = _choose_step(records, run, busy, begin)
            is_new = step and run.steps[step.id].status == "pending"
            lacks_start = is_new and run.settings.jobs == 1 and not start
            if step and not lacks_start and not records.lacks_baseline(run):
                _begin(run, step, start)
                return run, step
        if step:
            run = ensure_baseline(records, run, stop)
            start = starting_point(run, Path(run.tree), stop)
        elif _awaits_final_checks(run) and not busy:
            run = _run_final_checks(records, run, stop)
        else:
            return run, None


def _is_between_steps(records: Records, run: Run) -> bool:
    has_work = run.running and bool(run.having("pending")) and not run.having("active")
    return has_work and not records.lacks_baseline(run)


def _choose_step(records: Records, run: Run, busy: Collection[str], begin: bool) -> Step | None:
    if any(progress.snag.cases for progress in run.steps.values()):
        from go_loop.runs.loop.advisor import take_in_advice

        take_in_advice(records, run)
    if not busy and not _awaits_final_checks(run):
        transitions.conclude(run, time.time())
    if not begin or not transitions.may_begin(run, time.time()):
        return None
    return next((step for step in ready(run) if step.id not in busy), None)


def _begin(run: Run, step: Step, start: tuple[StartingPoint, str] | None) -> None:
    progress = run.steps[step.id]
    transitions.begin_turn(run, step, time.time())
    if progress.status == "pending":
        transitions.take_up(run, step)
        if run.settings.jobs > 1:  # Its worker makes the worktree, and notes the start there.
            progress.worktree.path = _unused_worktree(run, step)
            taken = {
                run.steps[other.id].worktree.worker for other in run.having("active", "parked")
            }
            progress.worktree.worker = next(n for n in count(1) if n not in taken)
        elif start:
            progress.start, progress.turns.fingerprint = start
    title = step.title if run.plan.has_stories else ""
    run.events.append(events.turn_began(step.id, position(run, step), title))


def _unused_worktree(run: Run, step: Step) -> str:
    """After --reload or `reopen`, the folder for its position may hold another story's work."""
    taken = {progress.worktree.path for progress in run.steps.values()}
    numbers = count(run.plan.steps.index(step) + 1)
    paths = (str(home() / "worktrees" / f"{run.id}-{number}") for number in numbers)
    return next(path for path in paths if path not in taken and not os.path.exists(path))


def ensure_baseline(records: Records, run: Run, stop: Stop) -> Run:
    if not records.lacks_baseline(run):
        return run
    from go_loop.runs.loop.baseline import take_baseline

    return take_baseline(records, run, Path(run.tree), stop)


def starting_point(run: Run, tree: Path, stop: Stop) -> tuple[StartingPoint, str]:
    """The state of the tree when a step begins, and its fingerprint."""
    state, half_done = snapshot(tree, stop), run.uncommitted.half_done
    dirty = {path: was for path, was in state.dirty.items() if half_done.get(path) != was}
    start = StartingPoint(state.head, dirty, protected_files(tree, run.settings.protect))
    if run.plan.has_stories:
        start.hidden = hidden_files(tree, stop)
    return start, fingerprint(tree, state, bookkeeping(run))


def message_for(run: Run, step: Step, guidance: str = "", has_story: bool = False) -> str:
    briefing = ""
    if run.settings.workspace:
        from go_loop.workspaces import notes

        room = SESSION_BRIEFING if run.holder.driver == "session" else notes.BRIEFING_LIMIT
        briefing = notes.briefing(run.settings.workspace, Path(run.home), room)
    return for_agent(run, step, describe_gates(run, [step]), briefing, guidance, has_story)


def follow_up(records: Records, run: Run, judgement: Judgement, stop: Stop) -> Run:
    """Deal with a snag in the turn that was just recorded, or with a story's last attempt."""
    step = judgement.claim.step
    if not run.running or step.id not in (each.id for each in run.having("active")):
        return run
    has_snag = bool(run.steps[step.id].snag.kind)
    if not has_snag and not holds_up_others(run, step):
        return run
    from go_loop.runs.loop.snag import handle_snag, make_way

    if has_snag:
        return handle_snag(records, run, judgement.claim, stop)
    return make_way(records, run, judgement.claim, stop)


def steps_to_recheck(records: Records, run: Run) -> list[Step]:
    """Steps that may be done before any turn: a goal, or a story claimed just before a crash."""
    if not run.plan.has_stories:
        return ready(run) if run.plan.criteria else []
    from go_loop.runs.plan.plan_file import inspect

    unjudged = [step for step in run.having("active") if run.steps[step.id].turns.unjudged]
    unjudged = [step for step in unjudged if not run.steps[step.id].lacks_worktree]
    return [
        step
        for step in unjudged
        if step.has_no_mark or step.id in inspect(records, run, tree_of(run, step))[0]
    ]


def _awaits_final_checks(run: Run) -> bool:
    """Whether --verify-final has yet to run, as when the person accepted the last story."""
    is_due = run.running and bool(run.settings.verify_final) and not run.final_passed
    return is_due and not remaining(run)


def _run_final_checks(records: Records, run: Run, stop: Stop) -> Run:
    bench = workbench_for(records, run, None, stop)
    failed = next((check for check in final_checks(bench).checks if not check.passed), None)
    if failed:
        end_run(records, run, "blocked", f"the final check failed: {failed.failure}")
        raise Interrupted
    with edit_as_holder(records, run) as run:
        run.final_passed = True
    return run
