"""Finding out what a turn really did. No lock is held here.

Every re-feed passes through, so what only a PRD or a claim needs is imported when there is one.
"""

from pathlib import Path

from go_loop.engine.decide import claims_done, passing
from go_loop.engine.facts import Facts, Turn
from go_loop.engine.messages import protected_objection, undone_objection
from go_loop.engine.order import remaining
from go_loop.engine.paths import bookkeeping, tree_of
from go_loop.engine.plan import Step
from go_loop.engine.run import Run, tagged
from go_loop.engine.text import some
from go_loop.store.records import Records
from go_loop.system.listing import protected_files
from go_loop.system.snapshot import Snapshot, fingerprint, snapshot
from go_loop.system.stopping import Stop
from go_loop.system.uncommitted import leftovers, noting_products

TYPE_CHECKING = False  # as in store/codec.py
if TYPE_CHECKING:
    from go_loop.testing.baseline import Baseline


def gather(
    records: Records, run: Run, step: Step, turn: Turn, facts: Facts, stop: Stop
) -> "Baseline | None":
    """Fill in the facts. Returns what will be the baseline if the step passes."""
    tree = tree_of(run, step)
    state, baseline = snapshot(Path(tree)), None
    if run.plan.mode == "prd":
        _read_story(records, run, step, state, facts)
    if step.id in facts.flagged or facts.commits.get(step.id) or claims_done(run, turn):
        baseline = _check_claim(records, run, step, turn, state, facts, stop)
        state = snapshot(Path(tree))
    by_checks = [path for path, was in run.produced.items() if was in ("", state.dirty.get(path))]
    facts.fingerprint = fingerprint(Path(tree), state, {*bookkeeping(run), *by_checks})
    return baseline


def _read_story(records: Records, run: Run, step: Step, state: Snapshot, facts: Facts) -> None:
    from go_loop.runs.commits import commits_for
    from go_loop.runs.plan_file import inspect

    facts.flagged, objections = inspect(records, run, tree_of(run, step))
    facts.objections += objections
    facts.commits, lost = commits_for(run, step, facts.flagged, state.head)
    if not objections and not run.steps[step.id].tree:  # a worker's copy may just be older
        lost += [each.id for each in run.having("passed") if each.id not in facts.flagged]
    if lost:
        facts.objections.append(undone_objection(some(list(dict.fromkeys(map(tagged, lost))))))
    facts.leftovers = leftovers(run, run.steps[step.id], state)


def _check_claim(
    records: Records, run: Run, step: Step, turn: Turn, state: Snapshot, facts: Facts, stop: Stop
) -> "Baseline | None":
    from go_loop.runs.proving import final_checks, own_checks
    from go_loop.runs.suite import run_tests, shell_for

    tree, shell = tree_of(run, step), shell_for(records, run, stop)
    facts.objections += protection_objections(run, step)
    with noting_products(run, Path(tree), state):
        facts.suite, baseline = run_tests(records, run, tree, shell)
        facts.checks = own_checks(run, step, facts, shell)
    if facts.leftovers:  # some may have turned out to be the checks' own
        facts.leftovers = leftovers(run, run.steps[step.id], state)
    if run.settings.verify_final and len(passing(run, step, turn, facts)) >= len(remaining(run)):
        facts.final = final_checks(run, tree, shell, facts)
    return baseline


def protection_objections(run: Run, step: Step) -> list[str]:
    progress = run.steps[step.id]
    if progress.status != "active":
        return []
    before, now = (
        progress.protected,
        protected_files(Path(tree_of(run, step)), run.settings.protect),
    )
    paths = sorted({*before, *now} - bookkeeping(run))
    changed = [path for path in paths if before.get(path, "absent") != now.get(path, "absent")]
    return [protected_objection(some(changed))] if changed else []
