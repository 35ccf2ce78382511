"""Beginning a run. Bad input is refused before anything is stored."""

import shutil
from pathlib import Path

from go_loop.engine import events
from go_loop.engine.banner import opening
from go_loop.engine.errors import Refusal
from go_loop.engine.order import remaining
from go_loop.engine.paths import bookkeeping
from go_loop.engine.run import Holder
from go_loop.engine.text import counted
from go_loop.gates.registry import describe_gates
from go_loop.git.branch import branch_for, checked_out, switch_to
from go_loop.git.listing import protected_files
from go_loop.git.snapshot import snapshot
from go_loop.options.request import Request
from go_loop.runs import lookup
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.runs.lifecycle.outlining import draft_with_no_doubts
from go_loop.runs.lifecycle.takeover import clear_the_way
from go_loop.runs.plan import persons_file
from go_loop.runs.requirements import check_test_tools
from go_loop.runs.safekeeping.backups import keep_copies
from go_loop.runs.safekeeping.privacy import private_at_start
from go_loop.store.records import Records
from go_loop.system.stopping import Stop, never
from go_loop.workspaces.places import ensure


def start(records: Records, request: Request, holder: Holder, stop: Stop = never) -> RunHandle:
    """`stop` can end the wait for an outline of the plan."""
    root = records.place.root
    lookup.refuse_if_held(records, root)
    run, remarks = draft_with_no_doubts(records, request, holder, stop)
    kind_of(run).refuse_unfit_repository(run)
    check_test_tools(run.suite.commands, Path(run.suite.folder), root)
    remarks += clear_the_way(records, root)
    if request.fetched:  # Not before now, since a live run may have been using the last copy.
        request.fetched.save_copy()
    began_on = checked_out(request.home)
    if run.plan.branch and remaining(run) and not run.settings.no_branch:
        remarks.append(switch_to(root, run.plan.branch, bookkeeping(run)))
    if kind_of(run).stories(run):  # Marks may have been cleared, and a branch has its own plan.
        run, _ = draft_with_no_doubts(records, request, holder, stop)
    handle = RunHandle(records, run)
    try:
        remarks += _prepare(handle, began_on)
        banner = opening(run, describe_gates(run, remaining(run)), resumed=False)
        run.events.append(events.notice("start", "\n".join([banner, *remarks])))
        if not handle.take_over():
            raise Refusal(f"Another run took the id {run.id} just now. Try again.")
    except Refusal:
        if not handle.record.exists():  # A start that loses a race leaves no copies behind.
            shutil.rmtree(handle.folder, ignore_errors=True)
        raise
    kind_of(run).watch(handle)
    kind_of(run).show_prompt(handle)
    return handle


def _prepare(handle: RunHandle, began_on: str) -> list[str]:
    """Note how things stand before any work is done. Returns remarks for the person."""
    run = handle.run
    root = Path(run.root)
    remarks = kind_of(run).begin(handle)
    for glob in run.settings.protect:
        files = protected_files(root, [glob])
        remarks.append(f"Protected: {glob} ({counted(len(files), 'file')})")
    if run.settings.workspace:
        ensure(run.settings.workspace, Path(run.home))
    state = snapshot(root)
    run.base = state.head
    run.branch = branch_for(root, began_on)
    remarks += kind_of(run).sandbox_remarks(run)
    run.private = private_at_start(handle)
    persons_file.note_as_copied(run)
    handle.make_folder()
    return remarks + keep_copies(handle, state, by_agent=())
