"""Under --jobs, a story undoes nothing that landed while it was being done."""

from go_loop.engine.paths import bookkeeping
from go_loop.engine.text import some
from go_loop.engine.verdict import UNDOES, Gap, GateResult
from go_loop.gates.gate import Claim, Gate


class LandedWorkGate(Gate):
    def check(self, claim: Claim) -> GateResult:
        from go_loop.git.merges import undone_files

        base = claim.progress.start.base
        found = undone_files(claim.bench.tree, base)
        files, replaced = (sorted(paths - bookkeeping(claim.run)) for paths in found)
        to_check = [f"It replaces all that another story had added to {path}." for path in replaced]
        text = (
            f"Your branch undoes what another story did to {some(files)}. Keep both sides' "
            f"changes. `git log -p {base[:7]}..{claim.progress.worktree.lands_on}` shows theirs."
        )
        return GateResult(gaps=[Gap(text, UNDOES)] if files else [], to_check=to_check)
