"""Continuing a run, with its history, under any driver."""

import time
from dataclasses import replace
from pathlib import Path

from go_loop.engine import contract, events
from go_loop.engine.banner import opening
from go_loop.engine.errors import NothingToDo, Refusal
from go_loop.engine.order import remaining
from go_loop.engine.paths import tree_of
from go_loop.engine.run import Holder, Run
from go_loop.engine.transitions import reopen
from go_loop.gates.protected_files import protection_objections
from go_loop.gates.registry import describe_gates
from go_loop.git.branch import branch_for
from go_loop.options.request import Request
from go_loop.runs import lookup
from go_loop.runs.lifecycle.draft import fit
from go_loop.runs.lifecycle.finish import finish
from go_loop.runs.lifecycle.sync_on_resume import look_at_files, sync_on_resume
from go_loop.runs.lifecycle.takeover import clear_the_way, create_run_dir
from go_loop.runs.plan import plan_file
from go_loop.runs.plan.last_seen import watch_plan
from go_loop.runs.requirements import check_no_operation, sandbox_remarks
from go_loop.runs.safekeeping.backups import copy_before_asking
from go_loop.runs.safekeeping.privacy import private_at_resume
from go_loop.runs.transaction import save
from go_loop.store.place import locate
from go_loop.store.records import Records
from go_loop.testing.baseline import load_baseline


def _is_ours(run: Run, holder: Holder) -> bool:
    return run.running and holder.driver == "session" and run.holder.name == holder.name


def _same_target(run: Run, request: Request) -> bool:
    return not request.kind or run.plan.target == request.target


def _with_work_left(records: Records, runs: list[Run]) -> Run:
    for run in sorted(runs, key=lambda run: not run.running):
        given_up = run.status == "cancelled" and run is not runs[0]
        if run.status != "complete" and not given_up:
            return run
    if runs and runs[0].status == "complete":
        _refuse_complete(records, runs[0])
    raise Refusal("No run here has work left. `go-loop list` shows all of this repository's.")


def _refuse_complete(records: Records, run: Run) -> None:
    if not run.ending.tidied:  # it crashed while it was writing its last rows
        with records.lock():
            records.save(records.load(run.id))
        finish(records, run.id)
    raise NothingToDo(f"Nothing to resume: run {run.id} is complete.")


def continued_by(records: Records, request: Request, holder: Holder) -> Run | None:
    """The run that a request continues, or None if it asks for a new one."""
    runs = [run for run in lookup.runs_here(records) if _same_target(run, request)]
    if request.resume or request.reload:
        return _with_work_left(records, runs)
    if not runs or not (runs[0].status == "paused" or _is_ours(runs[0], holder)):
        return None
    run = runs[0]
    if request.kind and run.plan.has_stories:
        is_new_plan = contract.is_another_plan(run, plan_file.source_in(run, run.tree).read().plan)
        is_new_unit = request.unit not in ("", run.plan.unit or "task")
        if is_new_plan or is_new_unit or request.named.get("story", "") != run.settings.story:
            return None
    return run


def _refuse_if_unfit(records: Records, earlier: Run, request: Request) -> None:
    if earlier.status == "complete":
        _refuse_complete(records, earlier)
    if not Path(earlier.root).is_dir():
        raise Refusal(f"Run {earlier.id} worked in {earlier.root}, which is gone. Start anew.")
    if locate(Path(earlier.root)).store != records.store:
        raise Refusal(f"Run {earlier.id} belongs to {earlier.root}. Go there, or start anew.")
    if records.baseline(earlier.id).exists():
        # Refuse a damaged baseline before a turn is paid for.
        load_baseline(records.baseline(earlier.id))
    if request.reload and earlier.plan.needs_promise:
        raise Refusal("--reload is for a PRD or a goal. Edit a task in .claude/go-loop.local.md.")
    if request.reload:  # a file that cannot be read must leave the run as it is
        plan_file.source_in(earlier, earlier.tree).read()
    if earlier.plan.has_stories and not earlier.having("active"):
        # Only between stories: within one, a merge or rebase in progress may be the agent's.
        check_no_operation(Path(earlier.root))


def resume(records: Records, earlier: Run, request: Request, holder: Holder) -> Run:
    _refuse_if_unfit(records, earlier, request)
    private = private_at_resume(earlier)
    remarks = []
    if not _is_ours(earlier, holder):
        remarks = clear_the_way(records, Path(earlier.root), resuming=earlier.id)
    remarks += sandbox_remarks(
        replace(earlier, settings=replace(earlier.settings, **request.named))
    )
    files = look_at_files(records.load(earlier.id), request)
    branch = branch_for(Path(files.tree), earlier.branch.merges_into if earlier.branch else "")
    with records.lock():
        run = records.load(earlier.id)
        if run.running and not _is_ours(run, holder):
            lookup.refuse_if_held(records, Path(run.root))
        run.tree, run.uncommitted.backups, run.branch = files.tree, files.backups, branch
        run.private = private
        run.settings = replace(run.settings, **{"once": False, **request.named})
        was_running, run.holder = run.running, holder
        remarks += fit(run, request) + sync_on_resume(records, run, request, files)
        reopen(run, set(request.named), time.time())
        banner = opening(run, describe_gates(run, remaining(run)), resumed=True)
        run.events.append(events.notice("start", "\n".join([banner, *remarks])))
        if not was_running:
            create_run_dir(records, run)
        save(records, run)
    watch_plan(records, run)
    _copy_for_old_feedback(records, run)
    return run


def _copy_for_old_feedback(records: Records, run: Run) -> None:
    """The agent may hear again that it must undo a change, to which the person has since added."""
    for step in run.having("active"):
        progress = run.steps[step.id]
        tree = Path(tree_of(run, step))
        if not progress.feedback or not tree.is_dir():
            continue
        if run.plan.has_stories:
            plan_file.inspect(records, run, str(tree))
        objections = protection_objections(run, progress, tree)
        copy_before_asking(records, run, objections, "undo", tree, head="")
