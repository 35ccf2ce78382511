"""One loop per working tree: taking a tree over from whatever had it before."""

from pathlib import Path

from go_loop.engine.concerns import exposed_files, losses
from go_loop.engine.run import Run
from go_loop.runs import lookup
from go_loop.runs.handle import RunHandle, free_the_tree
from go_loop.runs.kinds import kind_of
from go_loop.runs.lifecycle.finish import tidy
from go_loop.store import end_notice
from go_loop.store.place import locate
from go_loop.store.records import Records
from go_loop.system.processes import end_tagged


def note_crash(run: Run) -> None:
    """Call in an `edit`. If only the state file went, the agent may have worked on unwatched."""
    if run.holder.gone or run.ending.tidied:
        return
    has_died = bool(run.holder.pid) and not lookup.is_alive(run.holder)
    if has_died or lookup.is_abandoned(run):
        run.ending.crashed = True


def retire(handle: RunHandle) -> None:
    """Record that a crashed run has ended, and end what it left running."""
    with handle.edit() as run:
        note_crash(run)
        if lookup.is_abandoned(run) or run.status == "interrupted":
            if run.waits_for_person:  # The session is still there, and has to be told.
                end_notice.leave(run)
            lookup.abandon(run)
    if not run.running:
        end_tagged(run.process_tag)
        if Path(run.root).is_dir():
            kind_of(run).clear_after_crash(run)


def clear_the_way(records: Records, root: Path, resuming: str = "") -> list[str]:
    """Refuse if a live run has the tree. Otherwise finish what earlier runs left undone."""
    lookup.refuse_if_held(records, root)
    remarks = []
    for run in lookup.all_runs(records):
        if run.root != str(root) or run.running or run.ending.tidied:
            continue
        handle = RunHandle(records, run)
        retire(handle)
        if run.id != resuming:
            tidy(handle, last_try=True)
            for line in exposed_files(handle.run) + losses(handle.run):
                remarks.append(f"Run {run.id}: {line}")
    place = locate(root)
    kept = free_the_tree(records, place)
    if kept:
        remarks.append(f"{place.state_file} was left by an earlier run. It is kept as {kept}.")
    return remarks
