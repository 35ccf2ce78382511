"""The loop, as every driver goes round it: `next_turn`, the agent works, `judge`, `record`.

A re-feed passes through here, so what it seldom needs is imported on demand.
"""

import os
import time
from collections.abc import Collection
from itertools import count
from pathlib import Path

from go_loop.engine import events, subscription, transitions
from go_loop.engine.errors import Interrupted
from go_loop.engine.messages import for_agent
from go_loop.engine.order import ready, remaining
from go_loop.engine.paths import bookkeeping
from go_loop.engine.plan import Step
from go_loop.engine.position import position
from go_loop.engine.progress import StartingPoint
from go_loop.engine.run import Run
from go_loop.engine.stuck import holds_up_others
from go_loop.gates.commands import final_checks
from go_loop.gates.registry import describe_gates
from go_loop.git.listing import protected_files
from go_loop.git.snapshot import fingerprint, snapshot
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.runs.loop.judge import Judgement, workbench_for
from go_loop.runs.sites import active_in_own_tree
from go_loop.store.home import home
from go_loop.system.stopping import Stop

SESSION_BRIEFING = 5_000  # A session is sent the briefing anew at each re-feed.


def next_turn(
    handle: RunHandle, stop: Stop, busy: Collection[str] = (), begin: bool = True
) -> Step | None:
    """End the run if it is over. Otherwise hand out a step that is ready and not `busy`.

    Whatever takes time is done outside the lock, and then the run is looked at again.
    """
    start = None
    run = handle.peek()
    if begin and run.settings.jobs == 1 and _is_between_steps(run) and not lacks_baseline(handle):
        start = starting_point(run, Path(run.tree), stop)
    while True:
        with handle.edit_as_holder() as run:
            step = _choose_step(run, handle.folder, busy, begin)
            is_new = step and run.steps[step.id].status == "pending"
            lacks_start = is_new and run.settings.jobs == 1 and not start
            can_begin = not lacks_start and not lacks_baseline(handle)
            if step and can_begin:
                _begin(run, step, start)
        if step and not can_begin:
            ensure_baseline(handle, stop)
            start = starting_point(handle.run, Path(run.tree), stop)
        elif not step and not busy and _awaits_final_checks(run):
            _run_final_checks(handle, stop)
        elif not step and not busy and _awaits_final_review(run):
            from go_loop.runs.loop.final_review import review_whole_plan

            review_whole_plan(handle, stop)
        else:
            kind_of(run).show_prompt(handle)
            return step


def _is_between_steps(run: Run) -> bool:
    return run.running and bool(run.having("pending")) and not run.having("active")


def _choose_step(run: Run, folder: Path, busy: Collection[str], begin: bool) -> Step | None:
    if any(progress.snag.cases for progress in run.steps.values()):
        from go_loop.runs.loop.advisor import take_in_advice

        take_in_advice(run, folder)
    if not active_in_own_tree(run):  # Within a story, the file may be half edited.
        kind_of(run).follow_file(run)
    if not busy and not _awaits_final_checks(run) and not _awaits_final_review(run):
        transitions.conclude(run, time.time())
    if not begin or not transitions.may_begin(run, time.time()):
        return None
    if window := subscription.window_above_limit(run, time.time()):
        if not busy:
            run.events.append(subscription.waiting_for(run, window, time.time()))
        return None
    return next((step for step in ready(run) if step.id not in busy), None)


def _begin(run: Run, step: Step, start: tuple[StartingPoint, str] | None) -> None:
    progress = run.steps[step.id]
    transitions.begin_turn(run, step, time.time())
    if progress.status == "pending":
        transitions.take_up(run, step)
        if run.settings.jobs > 1:  # Its worker makes the worktree, and notes the start there.
            progress.worktree.path = _unused_worktree(run, step)
            progress.worktree.worker = _unused_worker_number(run)
        elif start:
            progress.start, progress.turns.fingerprint = start
    title = kind_of(run).title_of(step)
    run.events.append(events.turn_began(step.id, position(run, step), title, progress.commit_ids))


def _unused_worktree(run: Run, step: Step) -> str:
    """After --reload or `reopen`, the folder for its position may hold another story's work."""
    taken = {progress.worktree.path for progress in run.steps.values()}
    numbers = count(run.plan.steps.index(step) + 1)
    paths = (str(home() / "worktrees" / f"{run.id}-{number}") for number in numbers)
    return next(path for path in paths if path not in taken and not os.path.exists(path))


def _unused_worker_number(run: Run) -> int:
    taken = {run.steps[step.id].worktree.worker for step in run.having("active", "parked")}
    return next(number for number in count(1) if number not in taken)


def lacks_baseline(handle: RunHandle) -> bool:
    """Whether a baseline has to be taken before the next turn."""
    if handle.baseline.exists():
        return False
    run = handle.peek()
    return kind_of(run).needs_baseline_first(run)


def ensure_baseline(handle: RunHandle, stop: Stop) -> None:
    if lacks_baseline(handle):
        from go_loop.runs.loop.baseline import take_baseline

        take_baseline(handle, Path(handle.run.tree), stop)


def starting_point(run: Run, tree: Path, stop: Stop) -> tuple[StartingPoint, str]:
    """The state of the tree when a step begins, and its fingerprint."""
    state = snapshot(tree, stop)
    half_done = run.uncommitted.half_done
    dirty = {path: was for path, was in state.dirty.items() if half_done.get(path) != was}
    start = StartingPoint(state.head, dirty, protected_files(tree, run.settings.protect))
    start.hidden = kind_of(run).hidden_files(tree, stop)
    return start, fingerprint(tree, state, bookkeeping(run))


def message_for(run: Run, step: Step, guidance: str = "", has_story: bool = False) -> str:
    briefing = ""
    if run.settings.workspace:
        from go_loop.workspaces import notes

        room = SESSION_BRIEFING if run.holder.driver == "session" else notes.BRIEFING_LIMIT
        briefing = notes.briefing(run.settings.workspace, Path(run.home), room)
    return for_agent(run, step, describe_gates(run, [step]), briefing, guidance, has_story)


def follow_up(handle: RunHandle, judgement: Judgement, stop: Stop) -> None:
    """Deal with a snag in the turn that was just recorded, or with a story's last attempt."""
    run = handle.run
    step = judgement.claim.step
    if not run.running or step.id not in (each.id for each in run.having("active")):
        return
    if run.steps[step.id].snag.kind:
        from go_loop.runs.loop.snag import handle_snag

        handle_snag(handle, judgement.claim, stop)
    elif holds_up_others(run, step):
        from go_loop.runs.loop.snag import make_way

        make_way(handle, judgement.claim, stop)


def _awaits_final_checks(run: Run) -> bool:
    """Whether --verify-final has yet to run, as when the person accepted the last story."""
    is_due = run.running and bool(run.settings.verify_final) and not run.final_passed
    return is_due and not remaining(run)


def _awaits_final_review(run: Run) -> bool:
    if remaining(run):
        return False
    from go_loop.engine.final_review import is_due

    return is_due(run)


def _run_final_checks(handle: RunHandle, stop: Stop) -> None:
    bench = workbench_for(handle, None, stop)
    for check in final_checks(bench).checks:
        if not check.passed:
            handle.end("blocked", f"the final check failed: {check.failure}")
            raise Interrupted
    with handle.edit_as_holder() as run:
        run.final_passed = True
