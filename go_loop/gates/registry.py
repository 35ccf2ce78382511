"""The one list of gates. Every driver, `verify`, `plan`, the banner and the prompt read it."""

from go_loop.engine.evidence import Check
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.verdict import Description, Gap, GateResult, Verdict, passes
from go_loop.gates.clean_tree import CleanTreeGate
from go_loop.gates.clone import CloneGate
from go_loop.gates.commands import CommandsGate, FinalCommandsGate
from go_loop.gates.commit import CommitGate
from go_loop.gates.contract import ContractGate
from go_loop.gates.criteria import CriteriaGate
from go_loop.gates.evidence import EvidenceGate
from go_loop.gates.gate import Claim, Gate
from go_loop.gates.landed_work import LandedWorkGate
from go_loop.gates.mark import MarkGate
from go_loop.gates.proof import ProofGate
from go_loop.gates.protected_files import ProtectedFilesGate
from go_loop.gates.review import ReviewGate
from go_loop.gates.suite import SuiteGate

GATES: list[Gate] = [
    ContractGate(),
    ProtectedFilesGate(),
    LandedWorkGate(),
    SuiteGate(),
    CriteriaGate(),
    CommandsGate(),
    MarkGate(),
    CommitGate(),
    CleanTreeGate(),  # After the checks, so that what they wrote is known.
    FinalCommandsGate(),
    CloneGate(),
    ProofGate(),
    ReviewGate(),
    EvidenceGate(),
]


def describe_gates(run: Run, steps: list[Step]) -> Description:
    parts = [gate.describe(run, steps) for gate in GATES]
    return Description(
        for_person=[line for part in parts for line in part.for_person],
        for_agent=[text for part in parts for text in part.for_agent],
        commands=list(dict.fromkeys(command for part in parts for command in part.commands)),
        afterwards=[text for part in parts for text in part.afterwards],
    )


def ask_gates(claim: Claim, run_checks: bool = True) -> Verdict:
    # A worker's tree gets the stories that have landed, and so their tests, only with a claim.
    has_commit_to_check = bool(claim.commits) and not claim.progress.worktree.path
    checked = run_checks and (claim.claimed or has_commit_to_check)
    verdict = Verdict(
        claim.step, GateResult(), claim.claimed, checked, claim.commits, claim.finishes_plan
    )
    for gate in GATES:
        if gate.stage == "last":
            is_due = checked and passes(claim.run, claim.turn, verdict)
        else:
            is_due = checked or gate.stage == "turn"
        if is_due:
            result = gate.check(claim._replace(so_far=verdict.result))
            verdict = verdict._replace(result=verdict.result.merged(result))
    return verdict


def objections_to(claim: Claim) -> list[Gap]:
    """The rules that were broken, whether or not anything is claimed."""
    return [*ContractGate().check(claim).objections, *ProtectedFilesGate().check(claim).objections]


def run_all_checks(claim: Claim) -> list[Check]:
    return [c for gate in GATES if gate.stage != "turn" for c in gate.check(claim).checks]
