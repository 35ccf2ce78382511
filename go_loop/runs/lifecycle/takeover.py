"""One loop per working tree: taking a tree over from whatever had it before."""

from pathlib import Path

from go_loop.checkouts.temp_folder import remove_stale_folders
from go_loop.engine.concerns import exposed_files, losses
from go_loop.engine.run import Run
from go_loop.runs import lookup
from go_loop.runs.lifecycle.finish import tidy
from go_loop.runs.transaction import edit, set_aside
from go_loop.store import end_notice
from go_loop.store.place import Place, locate
from go_loop.store.records import Records
from go_loop.system.processes import end_tagged


def note_crash(run: Run) -> None:
    """Call in an `edit`. If only the state file went, the agent may have worked on unwatched."""
    if run.holder.gone or run.ending.tidied:
        return
    has_died = bool(run.holder.pid) and not lookup.is_alive(run.holder)
    if has_died or lookup.is_abandoned(run):
        run.ending.crashed = True


def retire(records: Records, run: Run) -> None:
    """Record that a crashed run has ended, and end what it left running."""
    with edit(records, run.id) as stored:
        note_crash(stored)
        if lookup.is_abandoned(stored) or stored.status == "interrupted":
            if stored.waits_for_person:  # The session is still there, and has to be told.
                end_notice.leave(stored)
            lookup.abandon(stored)
    if not stored.running:
        end_tagged(run.process_mark)
        if run.plan.has_stories and Path(run.root).is_dir():
            remove_stale_folders(Path(run.root))


def clear_the_way(records: Records, root: Path, resuming: str = "") -> list[str]:
    """Refuse if a live run has the tree. Otherwise finish what earlier runs left undone."""
    lookup.refuse_if_held(records, root)
    remarks = []
    for run in lookup.all_runs(records):
        if run.root == str(root) and not run.running and not run.ending.tidied:
            retire(records, run)
            if run.id != resuming:
                tidy(records, run.id, last_try=True)
                ended = records.load(run.id)
                remarks += [
                    f"Run {run.id}: {line}" for line in exposed_files(ended) + losses(ended)
                ]
    place = locate(root)
    with records.lock():
        lookup.refuse_if_held(records, root)
        if not _session_needs_its_end_notice(records, place):
            place.end_notice_file.unlink(missing_ok=True)
        if not place.state_file.exists():
            return remarks
        kept = set_aside(records, place.state_file)
    return [*remarks, f"{place.state_file} was left by an earlier run. It is kept as {kept}."]


def _session_needs_its_end_notice(records: Records, place: Place) -> bool:
    """Whether a live session still has to learn that its run ended.

    Only the end notice will end its turn.
    """
    if not (session := end_notice.session_id(place)):
        return False
    last = next((run for run in records.newest_first() if run.holder.name == session), None)
    return last is not None and lookup.is_alive(last.holder)


def create_run_dir(records: Records, run: Run) -> None:
    """Make the folder of a run that is about to go live.

    Save the run under the same lock, since two starts can race.
    """
    lookup.refuse_if_held(records, Path(run.root))
    records.folder(run.id).mkdir(parents=True, exist_ok=True)
    records.folder(run.id).chmod(0o700)  # prompts, check output and cases are confidential
