"""The story's tests fail without its change. That earns a mark, and never sends a story back."""

from pathlib import Path

from go_loop.engine import events
from go_loop.engine.paths import bookkeeping, relative
from go_loop.engine.plan import Step
from go_loop.engine.proof import Proof
from go_loop.engine.run import Run
from go_loop.engine.verdict import Description, GateResult
from go_loop.gates.gate import Claim, Gate


class ProofGate(Gate):
    stage = "last"

    def describe(self, run: Run, steps: list[Step]) -> Description:
        if not run.plan.has_stories or run.settings.no_proof:
            return Description()
        return Description(
            ["Proof: each story's tests are also run on the old code, where one must fail."],
            afterwards=["It also runs your tests on the old code, to see one of them fail there."],
        )

    def check(self, claim: Claim) -> GateResult:
        run, bench = claim.run, claim.bench
        if not claim.commits or run.settings.no_proof:
            return GateResult()
        last = claim.commits[-1].sha
        if ("proof", last) not in bench.gathered:
            bench.gathered["proof", last] = _prove(claim)
        return GateResult(proofs=[bench.gathered["proof", last]])


def _prove(claim: Claim) -> Proof:
    from go_loop.gates.project_tests import suite_in
    from go_loop.git import repository as git
    from go_loop.proof.prove import Work, prove

    run, bench = claim.run, claim.bench
    suite, (base, head) = suite_in(run, bench.tree), git.span_of(bench.tree, claim.commits)
    # Another story's commits may lie in between, and its tests prove nothing about this one.
    own = {path for commit in claim.commits for path in commit.files}
    work = Work(
        bench.tree,
        base,
        head,
        bookkeeping(run) | (git.changed_files(bench.tree, base, head) - own),
        suite.commands,
        Path(relative(run, suite.folder)),
        claim.step.verify,
        Path(relative(run, run.folder)),
    )
    bench.announce(events.check_started("the story's tests on the old code"))
    return prove(work, bench.logs, run.settings, bench.stop, bench.env)
