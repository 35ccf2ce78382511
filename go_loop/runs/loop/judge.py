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
from go_loop.engine.run import Usage
from go_loop.engine.statuses import OPEN, SETTLED
from go_loop.engine.turn import Turn
from go_loop.engine.verdict import Verdict, missing, passes
from go_loop.gates.gate import Claim
from go_loop.gates.registry import ask_gates
from go_loop.gates.workbench import Workbench
from go_loop.git.snapshot import fingerprint
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.system.stopping import Stop

if TYPE_CHECKING:
    from go_loop.gates.project_tests import TestRun


class Judgement(NamedTuple):
    claim: Claim
    verdicts: list[Verdict]  # On the step under way, then on further stories that passed with it.
    passed: bool
    tests: "TestRun | None"


def judge_turn(handle: RunHandle, step: Step, turn: Turn, stop: Stop) -> Judgement:
    """Judge and record a turn whose work needs no merging."""
    bench = workbench_for(handle, step, stop)
    judgement = judge(handle, read_claim(handle, bench, step, turn))
    record(handle, judgement)
    return judgement


def workbench_for(
    handle: RunHandle,
    step: Step | None,
    stop: Stop,
    tree: Path | None = None,
    batch: Sequence[Step] = (),
) -> Workbench:
    """A workbench in the step's own tree, unless another tree is given.

    With a `batch` in place of a step, it runs the checks of all those stories.
    """
    run = handle.peek()

    def announce(event: Event) -> None:
        event = event | {"step": step.id if step else ""}
        if batch:
            event["batch"] = [each.id for each in batch]
        handle.announce(event)

    tree = tree or Path(tree_of(run, step) if step else run.tree)
    env = run.steps[step.id].worktree.env if step else {}
    logs = handle.folder / "checks"
    return Workbench(run, tree, logs, stop, handle.baseline, announce, env)


def read_claim(
    handle: RunHandle, bench: Workbench, step: Step, turn: Turn, objections: Sequence[str] = ()
) -> Claim:
    """Gather what the turn left behind. The driver may add `objections` of its own."""
    run = bench.run
    is_last = len(remaining(run)) == 1
    claim = Claim(run, step, run.steps[step.id], bench, turn, finishes_plan=is_last)
    return kind_of(run).read_claim(handle, claim, objections)


def judge(handle: RunHandle, claim: Claim) -> Judgement:
    """Put the claim to the gates. This changes nothing in the run but what it has spent."""
    try:
        verdicts = [ask_gates(claim)]
        passed = passes(claim.run, claim.turn, verdicts[0])
        if passed:
            verdicts += _further_stories(claim)
    finally:
        pay_for_reviews(handle, claim.step.id, claim.bench.model_costs)
    tests = claim.bench.tests if verdicts[0].checked else None
    return Judgement(claim, verdicts, passed, tests)


def pay_for_reviews(handle: RunHandle, step_id: str, costs: list[Usage]) -> None:
    for usage in costs:
        if usage == Usage():
            continue
        with handle.edit() as stored:
            stored.budget.review_usd += charge(stored, step_id, usage, max(0, usd_left(stored)))


def _further_stories(claim: Claim) -> list[Verdict]:
    """The other stories that the agent also did in this turn, and that pass."""
    run = claim.run
    passed = list[Verdict]()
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


def _with_copies(handle: RunHandle, claim: Claim, verdict: Verdict) -> Verdict:
    """Telling the agent to commit, delete or undo a file is the same as doing it."""
    if not any(gap.files for gap in missing(claim.run, claim.turn, verdict.result)):
        return verdict
    from go_loop.runs.safekeeping.backups import copy_before_asking

    tree = claim.bench.tree
    head = claim.bench.before.head
    objections = copy_before_asking(handle, verdict.result.objections, "undo", tree, head)
    gaps = copy_before_asking(handle, verdict.result.gaps, "commit", tree, head)
    return verdict._replace(result=verdict.result._replace(objections=objections, gaps=gaps))


def record(handle: RunHandle, judgement: Judgement) -> None:
    claim = judgement.claim
    tests = judgement.tests
    produced = claim.bench.produced()
    files = claim.bench.now()
    by_checks = [path for path, was in produced.items() if was in ("", files.dirty.get(path))]
    digest = fingerprint(claim.bench.tree, files, {*bookkeeping(claim.run), *by_checks})
    verdicts = [_with_copies(handle, claim, verdict) for verdict in judgement.verdicts]
    exposed = None
    if verdicts[0].checked:
        from go_loop.git.private_files import exposures

        exposed = exposures(claim.run)
    with handle.edit_as_holder() as run:
        if exposed is not None:
            run.private.exposed = exposed
        if claim.step.id not in run.steps or run.steps[claim.step.id].status not in OPEN:
            return  # The person skipped or accepted it meanwhile.
        run.uncommitted.produced |= produced
        if run.steps[claim.step.id].turns.outdated and not claim.progress.turns.outdated:
            return  # The checks were those from before the person's reload.
        if tests:
            run.suite = tests.suite
        unchanged = [each for each in verdicts[1:] if each.step in run.having(*OPEN)]
        decide(run, claim.turn, [verdicts[0], *unchanged], digest, time.time())
    if tests and tests.baseline and (judgement.passed or not handle.baseline.exists()):
        from go_loop.testing.baseline import save_baseline

        save_baseline(handle.baseline, tests.baseline)
    if run.settings.workspace:
        from go_loop.workspaces.notes import add_notes

        add_notes(run.settings.workspace, Path(run.home), claim.turn.contents("note"))
