"""Taking in what the person changed while the agent was away."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from go_loop.engine import contract
from go_loop.engine.errors import Refusal
from go_loop.engine.paths import bookkeeping
from go_loop.engine.run import OPEN, Run, tagged
from go_loop.engine.text import some
from go_loop.plans.registry import source_of
from go_loop.plans.request import Request
from go_loop.runs import plan_file
from go_loop.runs.backups import keep_copies, note_losses
from go_loop.runs.suite import choose_suite
from go_loop.store.records import Records
from go_loop.system.listing import protected_files
from go_loop.system.snapshot import Snapshot, fingerprint, snapshot
from go_loop.system.uncommitted import left_by_agent


def sync_on_resume(records: Records, run: Run, request: Request) -> list[str]:
    tree, verify = Path(run.tree), run.plan.verify
    state = snapshot(tree)
    remarks = [] if run.plan.mode == "generic" else _reread(records, run, request)
    in_root = state if run.tree == run.root else snapshot(Path(run.root))
    remarks += _keep_copies(records, run, in_root)
    for progress in (run.steps[step.id] for step in run.having("active")):
        if progress.tree:
            continue
        if run.tidied:
            agents = left_by_agent(run, progress)
            progress.theirs |= {p: c for p, c in state.dirty.items() if p not in agents}
        if run.intact or request.reload or "protect" in request.named:
            progress.protected = protected_files(tree, run.settings.protect)
    new_suite = {"verify", "no_tests"} & set(request.named) or run.plan.verify != verify
    if new_suite or (request.reload and run.plan.mode == "goal"):
        choose_suite(run, "verify" in request.named)
    # Mid-step the old baseline stands, or stopping and resuming would launder a weakened test.
    moved_on = run.tidied and fingerprint(tree, state, bookkeeping(run)) != run.left_fingerprint
    if new_suite or (moved_on and not run.having("active")):
        records.baseline(run.id).unlink(missing_ok=True)
    elif moved_on and records.baseline(run.id).exists():
        remarks.append(
            "Files changed in the middle of a step. The tests are still compared with its start, "
            "so one that you removed needs the agent's waiver."
        )
    return remarks


def _keep_copies(records: Records, run: Run, state: Snapshot) -> list[str]:
    if not run.tidied:  # after a crash, nothing shows who changed what
        note_losses(run)
    as_left = {path for path, was in run.left_dirty.items() if state.dirty.get(path) == was}
    return keep_copies(records, run, state, by_agent=as_left)


def _reread(records: Records, run: Run, request: Request) -> list[str]:
    reload = request.reload
    try:
        target = source_of(run.plan, plan_file.path_in(run, run.tree)).read()
    except Refusal as refusal:
        return [str(refusal)]
    changes = contract.differences(run, target.plan, target.skipped)
    if not reload and not run.intact:
        advice = "It stays as it began; --reload adopts the file."
        return (
            [f"The file differs from the contract: {some(changes, 5)}. {advice}"] if changes else []
        )
    _adopt_budget(run, target.plan.budget, request)
    plan = replace(target.plan, path=run.plan.path)
    was = {step_id: progress.status for step_id, progress in run.steps.items()}
    contract.adopt(run, plan, target.done, target.skipped, trust_flags=run.tidied)
    for step_id, progress in run.steps.items():
        if was.get(step_id, progress.status) != progress.status:
            changes.append(f"story {tagged(step_id)} was {was[step_id]} and is {progress.status}")
    if unproven := [step.id for step in run.having(*OPEN) if step.id in target.done]:
        changes.append(f"the flag of {some(unproven)} will be checked (`go-loop accept` trusts it)")
    if run.plan.mode == "prd":
        plan_file.keep_original(records, run)
        run.log_inherited()
    if not changes:
        return ["The file does not differ from the contract."] * reload
    return ["Adopted from the file:", *(f"  {change}" for change in changes[:50])]


def _adopt_budget(run: Run, budget: dict[str, Any], request: Request) -> None:
    """A limit that was edited in the goal file counts as if the command line had named it."""
    edited = {name: value for name, value in budget.items() if value != run.plan.budget.get(name)}
    edited = {name: value for name, value in edited.items() if name not in request.named}
    run.settings, request.named = replace(run.settings, **edited), request.named | edited
