"""Which gates a step has. Every driver, `verify`, `plan`, the banner and the prompt ask here."""

from collections.abc import Sequence
from typing import NamedTuple

from go_loop.engine.evidence import Check
from go_loop.engine.plan import KindName, Step
from go_loop.engine.progress import Progress
from go_loop.engine.run import Run
from go_loop.engine.verdict import Description, Gap, GateResult, Verdict, passes
from go_loop.gates.clean_tree import CleanTreeGate
from go_loop.gates.clone import CloneGate
from go_loop.gates.commands import CommandsGate, FinalCommandsGate, WorkerCommandsGate
from go_loop.gates.commit import CommitGate
from go_loop.gates.contract import ContractGate, PassedStoriesGate
from go_loop.gates.criteria import CriteriaGate
from go_loop.gates.evidence import EvidenceGate, RequiredEvidenceGate
from go_loop.gates.gate import Claim, Gate
from go_loop.gates.landed_work import LandedWorkGate
from go_loop.gates.mark import MarkGate
from go_loop.gates.origin import OriginGate
from go_loop.gates.protected_files import ProtectedFilesGate
from go_loop.gates.suite import SuiteGate
from go_loop.gates.unfinished import UnfinishedGate

# What a story has to get past once its checks hold, wherever it was done.
LAST_FOR_A_STORY: list[Gate] = [
    FinalCommandsGate(),
    CloneGate(),
    UnfinishedGate(),
    EvidenceGate(),
    RequiredEvidenceGate(),
]


class Gates(NamedTuple):
    in_order: Sequence[Gate]
    check_unclaimed_commits: bool = True


_BY_KIND: dict[KindName, Gates] = {
    "task": Gates([ProtectedFilesGate(), SuiteGate(), FinalCommandsGate(), EvidenceGate()]),
    "goal": Gates(
        [ProtectedFilesGate(), SuiteGate(), CriteriaGate(), FinalCommandsGate(), EvidenceGate()]
    ),
    "stories": Gates(
        [
            ContractGate(),
            PassedStoriesGate(),
            ProtectedFilesGate(),
            SuiteGate(needs_tests=True),
            CommandsGate(),
            MarkGate(),
            CommitGate(),
            OriginGate(),
            CleanTreeGate(can_be_waived=True),  # After the checks, so what they wrote is known.
            *LAST_FOR_A_STORY,
        ]
    ),
}
_OF_A_WORKER = Gates(
    [
        ContractGate(),
        ProtectedFilesGate(),
        LandedWorkGate(),
        SuiteGate(needs_tests=True),
        WorkerCommandsGate(),
        MarkGate(),
        CommitGate(),
        OriginGate(),
        CleanTreeGate(can_be_waived=False),  # Only commits leave a worker's worktree.
        *LAST_FOR_A_STORY,
    ],
    # Its tree gets the stories that have landed, and so their tests, only with a claim.
    check_unclaimed_commits=False,
)


def gates_for(run: Run, progress: Progress | None = None) -> Gates:
    if progress and progress.worktree.path:
        return _OF_A_WORKER
    return _BY_KIND[run.plan.kind]


def describe_gates(run: Run, steps: list[Step]) -> Description:
    return Description.of_all([gate.describe(run, steps) for gate in gates_for(run).in_order])


def ask_gates(claim: Claim, run_checks: bool = True) -> Verdict:
    gates = gates_for(claim.run, claim.progress)
    has_commit_to_check = gates.check_unclaimed_commits and bool(claim.commits)
    checked = run_checks and (claim.claimed or has_commit_to_check)
    verdict = Verdict(
        claim.step, GateResult(), claim.claimed, checked, claim.commits, claim.finishes_plan
    )
    for gate in gates.in_order:
        if gate.stage == "last":
            is_due = checked and passes(claim.run, claim.turn, verdict)
        else:
            is_due = checked or gate.stage == "turn"
        if is_due:
            result = gate.check(claim._replace(so_far=verdict.result))
            verdict = verdict._replace(result=verdict.result.merged(result))
    return verdict


def objections_to(claim: Claim) -> list[Gap]:
    """The rules that were broken, whether or not anything is claimed. No check is run."""
    gates = gates_for(claim.run, claim.progress).in_order
    return [gap for gate in gates if gate.objects for gap in gate.check(claim).objections]


def run_all_checks(claim: Claim) -> list[Check]:
    """Every check, even after one has failed."""
    checks: list[Check] = []
    for gate in gates_for(claim.run).in_order:
        if gate.stage != "turn":
            checks += gate.check(claim).checks
    return checks
