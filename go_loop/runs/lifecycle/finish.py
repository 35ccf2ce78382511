"""Leaving things in order when a run ends."""

import time
from dataclasses import replace
from pathlib import Path

from go_loop.engine import events
from go_loop.engine.contract import differences
from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.paths import bookkeeping, log_path
from go_loop.engine.run import Run
from go_loop.engine.summaries import open_cases, position, review
from go_loop.engine.text import joined, some
from go_loop.git.listing import protected_files
from go_loop.git.private_files import exposures
from go_loop.git.repository import SUBJECT_HINT, GitFailed, commit_alone, commits_since, diffstat
from go_loop.git.snapshot import fingerprint, snapshot, uses_git
from go_loop.runs.plan import plan_file
from go_loop.runs.plan.commits import note_unfinished_commits
from go_loop.runs.plan.last_seen import marked_after_crash
from go_loop.runs.safekeeping.losses import note_losses
from go_loop.store import state_file
from go_loop.store.records import Records
from go_loop.system.notify import notify
from go_loop.system.stopping import was_signalled


def finish(records: Records, run_id: str) -> Run:
    """Whoever drives or stops a run calls this once it has ended. A second call does nothing."""
    run = records.load(run_id)
    if run.running or run.ending.tidied:
        return run
    if run.status == "complete" and run.plan.has_stories:
        _commit_log(records, run)
    if run.holder.gone:  # After a crash, a resume first checks what the agent claimed.
        return run
    tidy(records, run.id)
    if run.status != "cancelled":  # The reason is left out, since it may be confidential.
        cases = [f"open case {case}" for case in open_cases(run)]
        notify(joined(" · ", f"{Path(run.home).name}: {run.status}", position(run, None), *cases))
    return records.load(run_id)


def once_review(run: Run, step_id: str) -> list[str]:
    """What --once shows of the step that had its turn."""
    if not run.settings.once or step_id not in run.steps:
        return []
    step, progress = run.step(step_id), run.steps[step_id]
    tree = Path(run.tree)
    if not uses_git(tree):
        return [review(run, step, [], "")]
    made = progress.result.commits or commits_since(
        tree, progress.start.base, run.older_commits, ()
    )
    return [review(run, step, made, diffstat(tree, progress.start.base))]


def tidy(records: Records, run_id: str, last_try: bool = False) -> None:
    """Clear the marks of stories that did not pass, and note how the files were left."""
    with records.lock():
        run = records.load(run_id)
        if run.running or not Path(run.root).is_dir():
            return
        state_file.remove(run)  # A crash just as the run ended may have left the state file behind.
        run.tree = run.tree if Path(run.tree).is_dir() else run.root
        # Once a later run has the tree, the marks in it are no longer ours to clear.
        run.ending.tidied = last_try
        problem = _clear_marks(records, run)
        records.save(run)
    note_losses(run)
    try:
        run.private.exposed = exposures(run)
        if not problem:
            _note_files(run)
        if not last_try:  # By then the person may have committed too.
            note_unfinished_commits(run)
    except Refusal as refusal:
        problem = str(refusal)
    except Interrupted:
        problem = "git was too slow to say how the files were left."
    with records.lock():
        stored = records.load(run_id)
        if not stored.running:  # Otherwise it was resumed meanwhile.
            stored.ending = replace(run.ending, advised=stored.ending.advised)
            stored.uncommitted.backups = run.uncommitted.backups
            stored.private.exposed = run.private.exposed
            for step_id in stored.steps.keys() & run.steps.keys():
                commits = run.steps[step_id].turns.unfinished_commits
                stored.steps[step_id].turns.unfinished_commits = commits
            stored.events = [*run.events, events.remark(problem)] if problem else run.events
            records.save(stored)


def _clear_marks(records: Records, run: Run) -> str:
    """Returns why the plan could not be read, or nothing."""
    if not run.plan.has_stories:
        return ""
    try:
        cleared = plan_file.set_back_unearned(run, marked_after_crash(records, run))
    except Refusal as refusal:
        return str(refusal)
    run.ending.set_back = list(dict.fromkeys(run.ending.set_back + cleared))
    return ""


def _note_files(run: Run) -> None:
    tree = Path(run.tree)
    state = snapshot(tree, stop=lambda: run.status == "cancelled" or was_signalled())
    run.ending.intact = _plan_is_intact(run) and _protected_are_intact(run)
    run.ending.left_dirty = state.dirty
    run.ending.left_fingerprint = fingerprint(tree, state, bookkeeping(run))
    run.ending.left_at = time.time()
    run.ending.tidied = True


def _plan_is_intact(run: Run) -> bool:
    if run.plan.needs_promise:
        return True
    reading = plan_file.source_in(run, run.tree).read()
    if changes := differences(run, reading.plan, reading.skipped):
        text = f"The file differs from the run's copy: {some(changes, 5)}."
        run.events.append(events.remark(text))
    return not changes


def _protected_are_intact(run: Run) -> bool:
    now = protected_files(Path(run.tree), run.settings.protect)
    steps = (run.steps[step.id] for step in run.having("active"))
    return all(progress.start.protected == now for progress in steps if not progress.worktree.path)


def _commit_log(records: Records, run: Run) -> None:
    subject = run.settings.commit_subject or "chore: update the progress log"
    try:
        commit_alone(Path(run.root), Path(log_path(run)), subject, was_signalled)
    except (GitFailed, Interrupted) as failure:
        records.remark(
            run.id, f"The log is not committed; commit it yourself. {failure}\n{SUBJECT_HINT}"
        )
