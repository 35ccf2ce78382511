"""Leaving things in order when a run ends."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from go_loop.engine import events
from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.paths import bookkeeping
from go_loop.engine.position import position
from go_loop.engine.run import Run
from go_loop.engine.summaries import open_cases, work_shown_by_once
from go_loop.engine.text import joined, some
from go_loop.git.listing import protected_files
from go_loop.git.private_files import exposures
from go_loop.git.repository import (
    commits_since,
    diffstat,
    head,
)
from go_loop.git.snapshot import fingerprint, snapshot, uses_git
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.runs.safekeeping.losses import note_losses
from go_loop.runs.sites import active_in_own_tree, site_of
from go_loop.store.place import locate
from go_loop.system.notify import notify
from go_loop.system.stopping import was_signalled


def finish(handle: RunHandle) -> Run:
    """Whoever drives or stops a run calls this once it has ended. A second call does nothing."""
    run = handle.reload()
    if run.running or run.ending.tidied:
        return run
    if run.log_rows:
        handle.complete_log()
    if run.status == "complete":
        kind_of(run).on_completion(handle)
    if run.holder.gone:  # After a crash, a resume first checks what the agent claimed.
        return run
    tidy(handle)
    if run.status != "cancelled":  # The reason is left out, since it may be confidential.
        cases = [f"open case {case}" for case in open_cases(run)]
        notify(joined(" · ", f"{Path(run.home).name}: {run.status}", position(run, None), *cases))
    return handle.reload()


def once_summary(run: Run, step_id: str) -> list[str]:
    """What --once shows of the step that had its turn."""
    if not run.settings.once or step_id not in run.steps:
        return []
    step = run.step(step_id)
    progress = run.steps[step_id]
    tree = Path(run.tree)
    if not uses_git(tree):
        return [work_shown_by_once(run, step, [], "")]
    made = progress.result.commits or commits_since(
        tree, progress.start.base, run.older_commits, ()
    )
    return [work_shown_by_once(run, step, made, diffstat(tree, progress.start.base))]


def tidy(handle: RunHandle, last_try: bool = False) -> None:
    """Clear the marks of stories that did not pass, and note how the files were left."""
    run = handle.reload()
    if run.running or not Path(run.root).is_dir():
        return
    problem = ""
    with handle.edit() as run:
        if run.running:  # It was resumed meanwhile.
            return
        if not Path(run.tree).is_dir():
            run.tree = run.root
        # Once a later run has the tree, the marks in it are no longer ours to clear.
        run.ending.tidied = last_try
        try:
            kind_of(run).clear_unearned_marks(handle, run)
        except Refusal as refusal:
            problem = str(refusal)
        kind_of(run).follow_file(run)  # So that the report tells of the last edits too.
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
    if problem:
        run.events.append(events.remark(problem))
    _store_what_was_noted(handle, run)


def _store_what_was_noted(handle: RunHandle, noted: Run) -> None:
    with handle.edit() as run:
        if run.running:  # It was resumed meanwhile.
            return
        run.ending = replace(noted.ending, advised=run.ending.advised)
        run.uncommitted.backups = noted.uncommitted.backups
        run.private.exposed = noted.private.exposed
        for step_id in run.steps.keys() & noted.steps.keys():
            commits = noted.steps[step_id].turns.unfinished_commits
            run.steps[step_id].turns.unfinished_commits = commits
        run.events += noted.events


def note_unfinished_commits(run: Run) -> None:
    """Record the commits that no pass has recorded: those of a turn cut short, or of a task."""
    for step in kind_of(run).unfinished_steps(run):
        site = site_of(run, step)
        turns = site.progress.turns
        if turns.attempts and site.is_prepared() and locate(site.tree).git_dir:
            with suppress(Refusal):  # Its base or its worktree may be gone by now.
                commits = site.own_commits(head(site.tree))
                turns.unfinished_commits = [commit.sha for commit in commits]


def _note_files(run: Run) -> None:
    tree = Path(run.tree)
    state = snapshot(tree, stop=lambda: run.status == "cancelled" or was_signalled())
    run.ending.intact = _plan_is_intact(run) and _protected_are_intact(run)
    run.ending.left_dirty = state.dirty
    run.ending.left_fingerprint = fingerprint(tree, state, bookkeeping(run))
    run.ending.left_at = time.time()
    run.ending.tidied = True


def _plan_is_intact(run: Run) -> bool:
    changes = kind_of(run).changes_to_file(run)
    if changes:
        text = f"The file differs from the run's copy: {some(changes, 5)}."
        run.events.append(events.remark(text))
    return not changes


def _protected_are_intact(run: Run) -> bool:
    now = protected_files(Path(run.tree), run.settings.protect)
    return all(progress.start.protected == now for progress in active_in_own_tree(run))
