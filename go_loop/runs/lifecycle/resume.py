"""Continuing a run, with its history, under any driver."""

import time
from copy import copy
from dataclasses import replace
from pathlib import Path

from go_loop.engine import events
from go_loop.engine.banner import opening
from go_loop.engine.errors import NothingToDo, Refusal
from go_loop.engine.order import remaining
from go_loop.engine.paths import target_at_home, tree_of
from go_loop.engine.run import Holder, PrivateFiles, Run
from go_loop.engine.transitions import reopen
from go_loop.gates.protected_files import protection_objections
from go_loop.gates.registry import describe_gates
from go_loop.git.branch import branch_for
from go_loop.options.request import Request
from go_loop.runs import lookup
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.runs.lifecycle.draft import fit
from go_loop.runs.lifecycle.finish import finish
from go_loop.runs.lifecycle.sync_on_resume import sync_on_resume
from go_loop.runs.lifecycle.takeover import clear_the_way
from go_loop.runs.safekeeping.backups import copy_before_asking
from go_loop.runs.safekeeping.privacy import private_at_resume
from go_loop.store.place import locate
from go_loop.store.records import Records
from go_loop.testing.baseline import load_baseline


def _is_ours(run: Run, holder: Holder) -> bool:
    return run.running and holder.driver == "session" and run.holder.name == holder.name


def _same_target(run: Run, request: Request) -> bool:
    return not request.kind or request.target in (run.plan.target, target_at_home(run))


def _with_work_left(records: Records, runs: list[Run]) -> Run:
    for run in sorted(runs, key=lambda run: not run.running):
        given_up = run.status == "cancelled" and run is not runs[0]
        if run.status != "complete" and not given_up:
            return run
    if runs and runs[0].status == "complete":
        _refuse_complete(RunHandle(records, runs[0]))
    raise Refusal("No run here has work left. `go-loop list` shows all of this repository's.")


def _refuse_complete(handle: RunHandle) -> None:
    finish(handle)  # It may have crashed while it was writing its last rows.
    raise NothingToDo(f"Nothing to resume: run {handle.id} is complete.")


def continued_by(records: Records, request: Request, holder: Holder) -> RunHandle | None:
    """The run that a request continues, or None if it asks for a new one."""
    asks_to_go_on = request.resume or request.reload
    candidates = lookup.runs_in_this_tree(records)
    if asks_to_go_on and holder.driver == "headless":  # A session cannot move to a worktree.
        candidates = lookup.runs_here(records)
    runs = [run for run in candidates if _same_target(run, request)]
    if asks_to_go_on:
        return RunHandle(records, _with_work_left(records, runs))
    if not runs:
        return None
    run = runs[0]
    if run.status != "paused" and not _is_ours(run, holder):
        return None
    if request.kind and not kind_of(run).is_continued_by(run, request):
        return None
    return RunHandle(records, run)


def _refuse_if_unfit(handle: RunHandle, request: Request) -> None:
    run = handle.run
    if run.status == "complete":
        _refuse_complete(handle)
    if not Path(run.root).is_dir():
        raise Refusal(f"Run {run.id} worked in {run.root}, which is gone. Start anew.")
    if locate(Path(run.root)).store != handle.records.store:
        raise Refusal(f"Run {run.id} belongs to {run.root}. Go there, or start anew.")
    if handle.baseline.exists():  # Refuse a damaged one before a turn is paid for.
        load_baseline(handle.baseline)
    kind_of(run).refuse_unfit_resume(run, request)


def resume(handle: RunHandle, request: Request, holder: Holder) -> None:
    earlier = handle.run
    _refuse_if_unfit(handle, request)
    private = private_at_resume(earlier)
    remarks = list(request.remarks)
    if not _is_ours(earlier, holder):
        remarks += clear_the_way(handle.records, Path(earlier.root), resuming=handle.id)
    while not _try_to_take_over(handle, request, holder, private, remarks):
        pass  # Someone changed the run meanwhile, as by giving advice.
    kind_of(earlier).watch(handle)
    kind_of(earlier).show_prompt(handle)
    _copy_for_old_feedback(handle)


def _try_to_take_over(
    handle: RunHandle, request: Request, holder: Holder, private: PrivateFiles, remarks: list[str]
) -> bool:
    """This asks git and the agents' programs, so it prepares the run with no lock held."""
    request = copy(request)  # A try that fails must leave it as it was.
    run = handle.reload()
    if run.running and not _is_ours(run, holder):
        lookup.refuse_if_held(handle.records, Path(run.root))
    run.settings = replace(run.settings, **{"once": False, **request.named})
    run.holder = holder
    run.private = private
    remarks = remarks + kind_of(run).sandbox_remarks(run) + fit(run, request)
    synced = sync_on_resume(handle, request)
    merges_into = run.branch.merges_into if run.branch else ""
    run.branch = branch_for(Path(run.tree), merges_into)
    reopen(run, set(request.named), time.time())
    banner = opening(run, describe_gates(run, remaining(run)), resumed=True)
    run.events.append(events.notice("start", "\n".join([banner, *remarks, *synced.remarks])))
    return handle.take_over(drop_baseline=synced.baseline_is_stale)


def _copy_for_old_feedback(handle: RunHandle) -> None:
    """The agent may hear again that it must undo a change, to which the person has since added."""
    run = handle.run
    for step in run.having("active"):
        progress = run.steps[step.id]
        tree = Path(tree_of(run, step))
        if not progress.feedback or not tree.is_dir():
            continue
        kind_of(run).copy_changed_plan(handle, tree)
        objections = protection_objections(run, progress, tree)
        copy_before_asking(handle, objections, "undo", tree, head="")
