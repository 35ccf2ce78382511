"""Leaving things in order when a run ends."""

from pathlib import Path

from go_loop.engine.contract import differences
from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.paths import bookkeeping, log_path
from go_loop.engine.run import Run
from go_loop.engine.summaries import open_cases, position, review
from go_loop.engine.text import some
from go_loop.runs.backups import note_losses
from go_loop.store import state_file
from go_loop.store.records import Records
from go_loop.system.listing import protected_files
from go_loop.system.notify import notify
from go_loop.system.snapshot import fingerprint, snapshot
from go_loop.system.stopping import was_signalled


def wind_up(records: Records, run: Run) -> None:
    if run.status == "complete" and run.plan.mode == "prd":
        _commit_log(records, run)
    if run.holder.gone:  # after a crash, a resume first looks at what the agent claimed
        return
    tidy(records, run.id)
    if run.status != "cancelled":  # with no reason, which may be confidential
        cases = "".join(f" · open case {case}" for case in open_cases(run))
        notify(f"{Path(run.home).name}: {run.status} · {position(run, None)}{cases}")


def once_review(run: Run, step_id: str) -> list[str]:
    """What --once shows of the step that had its turn."""
    if not run.settings.once or step_id not in run.steps:
        return []
    from go_loop.system.git import commits_since, diffstat

    step, progress = run.step(step_id), run.steps[step_id]
    tree = Path(run.tree)
    made = progress.commits or commits_since(tree, progress.base, run.started_at, ())
    return [review(run, step, made, diffstat(tree, progress.base))]


def tidy(records: Records, run_id: str, last_try: bool = False) -> None:
    """Set back unearned flags, and note how the files were left. Can be repeated."""
    with records.lock():
        run = records.load(run_id)
        if run.running or not Path(run.root).is_dir():
            return
        state_file.remove(run)  # after a crash just as it ended
        run.tree = run.tree if Path(run.tree).is_dir() else run.root
        run.tidied = last_try  # once a later run has the tree, its flags are not ours to judge
        note_losses(run)
        try:
            if run.plan.mode == "prd":
                from go_loop.runs.plan_file import set_back_unearned

                run.set_back = list(dict.fromkeys(run.set_back + set_back_unearned(run)))
            run.intact = _plan_is_intact(run) and _protected_are_intact(run)
            state = snapshot(Path(run.tree))
            run.left_dirty = state.dirty
            run.left_fingerprint = fingerprint(Path(run.tree), state, bookkeeping(run))
            run.tidied = True
        except Refusal as refusal:
            run.tell("remark", str(refusal))
        records.save(run)


def _plan_is_intact(run: Run) -> bool:
    if run.plan.mode == "generic":
        return True
    from go_loop.plans.registry import source_of
    from go_loop.runs.plan_file import path_in

    target = source_of(run.plan, path_in(run, run.tree)).read()
    changes = differences(run, target.plan, target.skipped)
    if changes:
        run.tell("remark", f"The file differs from this run's contract: {some(changes, 5)}.")
    return not changes


def _protected_are_intact(run: Run) -> bool:
    now = protected_files(Path(run.tree), run.settings.protect)
    steps = (run.steps[step.id] for step in run.having("active"))
    return all(progress.protected == now for progress in steps if not progress.tree)


def _commit_log(records: Records, run: Run) -> None:
    from go_loop.system.git import GitFailed, commit_alone

    try:
        commit_alone(
            Path(run.root), Path(log_path(run)), "chore: update the progress log", was_signalled
        )
    except (GitFailed, Interrupted) as failure:
        records.tell(run.id, "remark", f"The log is not committed; commit it yourself. {failure}")
