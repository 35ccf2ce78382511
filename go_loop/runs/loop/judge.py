"""Finding out what a turn really did, and recording it. The checks run with no lock held."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from go_loop.engine.budget import charge, usd_left
from go_loop.engine.decide import decide
from go_loop.engine.events import Event
from go_loop.engine.order import remaining
from go_loop.engine.paths import bookkeeping, tree_of
from go_loop.engine.plan import Step
from go_loop.engine.run import Run, Usage
from go_loop.engine.statuses import OPEN, SETTLED
from go_loop.engine.turn import Turn
from go_loop.engine.verdict import Verdict, missing, passes
from go_loop.gates.gate import Claim
from go_loop.gates.registry import ask_gates
from go_loop.gates.workbench import Workbench
from go_loop.git.private_files import exposures
from go_loop.git.snapshot import fingerprint
from go_loop.runs.plan.commits import commits_for, is_claimed
from go_loop.runs.transaction import edit, edit_as_holder
from go_loop.store.records import Records
from go_loop.system.stopping import Stop

if TYPE_CHECKING:
    from go_loop.gates.project_tests import TestRun


class Judgement(NamedTuple):
    claim: Claim
    verdicts: list[Verdict]  # On the step under way, then on further stories that passed with it.
    passed: bool
    tests: "TestRun | None"


def workbench_for(
    records: Records, run: Run, step: Step | None, stop: Stop, tree: Path | None = None
) -> Workbench:
    """A workbench in the step's own tree, unless another tree is given."""

    def announce(event: Event) -> None:
        records.announce(run.id, event | {"step": step.id if step else ""})

    tree = tree or Path(tree_of(run, step) if step else run.tree)
    env = run.steps[step.id].worktree.env if step else {}
    logs = records.folder(run.id) / "checks"
    return Workbench(run, tree, logs, stop, records.baseline(run.id), announce, env)


def read_claim(
    records: Records, bench: Workbench, step: Step, turn: Turn, objections: Sequence[str] = ()
) -> Claim:
    """Gather what the turn left behind. The driver may add `objections` of its own."""
    run = bench.run
    claim = Claim(
        run, step, run.steps[step.id], bench, turn, finishes_plan=len(remaining(run)) == 1
    )
    if not run.plan.has_stories:
        promised = turn.promised(run.settings.completion_promise) and not turn.said("blocked")
        return claim._replace(claimed=bool(run.plan.criteria) or promised)
    from go_loop.runs.plan.plan_file import inspect

    marked, breaches = inspect(records, run, str(bench.tree))
    commits, undone = commits_for(run, step, marked, bench.before.head)
    return claim._replace(
        claimed=is_claimed(step, turn, marked, commits[step.id]),
        commits_by_story=commits,
        marked=marked,
        undone=undone,
        objections=[*objections, *breaches],
    )


def judge(records: Records, claim: Claim) -> Judgement:
    """Put the claim to the gates. This changes nothing in the run but what it has spent."""
    try:
        verdicts = [ask_gates(claim)]
        if passed := passes(claim.run, claim.turn, verdicts[0]):
            verdicts += _further_stories(claim)
    finally:
        _pay_for_reviews(records, claim.run, claim.step, claim.bench.review_costs)
    return Judgement(claim, verdicts, passed, claim.bench.tests if verdicts[0].checked else None)


def _pay_for_reviews(records: Records, run: Run, step: Step, costs: list[Usage]) -> None:
    for usage in (each for each in costs if each.usd or each.tokens):
        with edit(records, run.id) as stored:
            stored.budget.review_usd += charge(stored, step.id, usage, max(0, usd_left(stored)))


def _further_stories(claim: Claim) -> list[Verdict]:
    """The other stories that the agent also did in this turn, and that pass."""
    run, passed = claim.run, list[Verdict]()
    settled = {claim.step.id, *(step.id for step in run.having(*SETTLED))}
    waiting = [step for step in run.having("pending") if step.id in claim.commits_by_story]
    while step := next((each for each in waiting if settled.issuperset(each.needs)), None):
        waiting.remove(step)
        is_last = len(passed) + 2 >= len(remaining(run))
        verdict = ask_gates(claim._replace(step=step, finishes_plan=is_last))
        if passes(run, claim.turn, verdict):
            passed.append(verdict)
            settled.add(step.id)
    return passed


def _with_copies(records: Records, claim: Claim, verdict: Verdict) -> Verdict:
    """Telling the agent to commit, delete or undo a file is the same as doing it."""
    if not any(gap.files for gap in missing(claim.run, claim.turn, verdict.result)):
        return verdict
    from go_loop.runs.safekeeping.backups import copy_before_asking

    run = claim.run
    tree = claim.bench.tree
    head = claim.bench.before.head
    objections = copy_before_asking(records, run, verdict.result.objections, "undo", tree, head)
    gaps = copy_before_asking(records, run, verdict.result.gaps, "commit", tree, head)
    return verdict._replace(result=verdict.result._replace(objections=objections, gaps=gaps))


def record(records: Records, judgement: Judgement) -> Run:
    claim, tests = judgement.claim, judgement.tests
    produced, files = claim.bench.produced(), claim.bench.now()
    by_checks = [path for path, was in produced.items() if was in ("", files.dirty.get(path))]
    digest = fingerprint(claim.bench.tree, files, {*bookkeeping(claim.run), *by_checks})
    verdicts = [_with_copies(records, claim, verdict) for verdict in judgement.verdicts]
    exposed = exposures(claim.run) if verdicts[0].checked else None
    with edit_as_holder(records, claim.run) as run:
        if exposed is not None:
            run.private.exposed = exposed
        if claim.step.id not in run.steps or run.steps[claim.step.id].status not in OPEN:
            return run  # The person skipped or accepted it meanwhile.
        run.uncommitted.produced |= produced
        run.suite = tests.suite if tests else run.suite
        still_open = [v for v in verdicts if run.steps[v.step.id].status in OPEN]
        decide(run, claim.turn, still_open, digest, time.time())
    baseline = records.baseline(run.id)
    if tests and tests.baseline and (judgement.passed or not baseline.exists()):
        from go_loop.testing.baseline import save_baseline

        save_baseline(baseline, tests.baseline)
    if run.settings.workspace:
        from go_loop.workspaces.notes import add_notes

        add_notes(run.settings.workspace, Path(run.home), claim.turn.contents("note"))
    return run
