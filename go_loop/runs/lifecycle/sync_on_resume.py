"""Taking in what the person changed while the agent was away."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from go_loop.engine import contract
from go_loop.engine.errors import Refusal
from go_loop.engine.messages import PLAN_CHANGED
from go_loop.engine.paths import bookkeeping
from go_loop.engine.run import Backup, Run
from go_loop.engine.statuses import OPEN
from go_loop.engine.text import some, tagged
from go_loop.gates.project_tests import choose_suite
from go_loop.git.listing import protected_files
from go_loop.git.snapshot import Snapshot, fingerprint, snapshot
from go_loop.git.uncommitted import left_by_agent
from go_loop.options.request import Request
from go_loop.runs.plan import plan_file
from go_loop.runs.plan.last_seen import marked_after_crash
from go_loop.runs.safekeeping.backups import keep_copies
from go_loop.runs.safekeeping.losses import note_losses
from go_loop.store.records import Records


class Files(NamedTuple):
    """What git says about a run's files. It is asked before the lock is taken."""

    tree: str
    in_tree: Snapshot
    in_root: Snapshot
    fingerprint: str
    protected: dict[str, str]
    backups: list[Backup]


def look_at_files(run: Run, request: Request) -> Files:
    tree = Path(run.tree if Path(run.tree).is_dir() else run.root)
    state = snapshot(tree)
    in_root = state if str(tree) == run.root else snapshot(Path(run.root))
    if not run.ending.tidied:  # After a crash, nothing else shows what was lost.
        note_losses(run)
    protected = protected_files(tree, request.named.get("protect", run.settings.protect))
    digest = fingerprint(tree, state, bookkeeping(run))
    return Files(str(tree), state, in_root, digest, protected, run.uncommitted.backups)


def sync_on_resume(records: Records, run: Run, request: Request, files: Files) -> list[str]:
    verify, ending = run.plan.verify, run.ending
    remarks = _trust_later_marks(records, run)
    if not run.plan.needs_promise:
        remarks += _reread(records, run, request)
    as_left = {
        path for path, was in ending.left_dirty.items() if files.in_root.dirty.get(path) == was
    }
    remarks += keep_copies(records, run, files.in_root, by_agent=as_left)
    for progress in (run.steps[step.id] for step in run.having("active")):
        if progress.worktree.path:
            continue
        if ending.tidied:
            agents, dirty = left_by_agent(run, progress), files.in_tree.dirty
            progress.start.already_dirty |= {path: dirty[path] for path in dirty.keys() - agents}
        if ending.intact or request.reload or "protect" in request.named:
            progress.start.protected = files.protected
    new_suite = {"verify", "no_tests"} & set(request.named) or run.plan.verify != verify
    if new_suite or (request.reload and run.plan.criteria):
        run.suite = choose_suite(run, "verify" in request.named)
    # Keep the old baseline in the middle of a step, or a pause could hide a weakened test.
    files_changed = ending.tidied and files.fingerprint != ending.left_fingerprint
    if new_suite or (files_changed and not run.having("active")):
        records.baseline(run.id).unlink(missing_ok=True)
    elif files_changed and records.baseline(run.id).exists():
        remarks.append(
            "Files changed while the work was half done. The tests are still compared with how "
            "they were before it began, so if you removed one, the agent has to give a waiver."
        )
    return remarks


def _trust_later_marks(records: Records, run: Run) -> list[str]:
    """As after a pause, a story that the agent has worked on is checked all the same."""
    marked = marked_after_crash(records, run) - set(run.ending.set_back)
    run.ending.crashed = False
    trusted = [step.id for step in run.having("pending") if step.id in marked]
    if not trusted:
        return []
    for step_id in trusted:
        run.steps[step_id].move_to("inherited")
    run.log_inherited()
    return [f"Marked as done since the crash, and trusted: {some(list(map(tagged, trusted)))}"]


def _reread(records: Records, run: Run, request: Request) -> list[str]:
    reload = request.reload
    try:
        target = plan_file.read_in(run, run.tree)
    except Refusal as refusal:
        return [str(refusal)]
    changes = contract.differences(run, target.plan, target.skipped)
    if not reload and not run.ending.intact:
        advice = "The run keeps to its own copy. To use the file instead, give --reload."
        differs = f"The file differs from the run's copy: {some(changes, 5)}."
        return [f"{differs} {advice}"] if changes else []
    _adopt_budget(run, target.plan.budget, request)
    plan = replace(target.plan, path=run.plan.path, log=run.plan.log)
    was = {step_id: progress.status for step_id, progress in run.steps.items()}
    contract.adopt(run, plan, target.done, target.skipped, trust_marks=run.ending.tidied)
    for step_id, progress in run.steps.items():
        progress.feedback = [
            text for text in progress.feedback if not text.startswith(PLAN_CHANGED)
        ]
        if was.get(step_id, progress.status) != progress.status:
            changes.append(f"story {tagged(step_id)} was {was[step_id]} and is {progress.status}")
    if unproven := [step.id for step in run.having(*OPEN) if step.id in target.done]:
        changes.append(
            f"marked as done, but not checked yet: {some(unproven)} "
            "(`go-loop accept` skips the check)"
        )
    if run.plan.has_stories:
        plan_file.keep_original(records, run)
        run.log_inherited()
    if not changes:
        return ["The file has no changes to adopt."] if reload else []
    return ["Adopted from the file:", *(f"  {change}" for change in changes[:50])]


def _adopt_budget(run: Run, budget: dict[str, Any], request: Request) -> None:
    """A limit that was edited in the goal file counts as if the command line had named it."""
    edited = {name: value for name, value in budget.items() if value != run.plan.budget.get(name)}
    edited = {name: value for name, value in edited.items() if name not in request.named}
    run.settings, request.named = replace(run.settings, **edited), request.named | edited
