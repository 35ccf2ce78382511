"""The files under --protect are as they were when the step began."""

from go_loop.engine.paths import bookkeeping
from go_loop.engine.text import some
from go_loop.engine.verdict import GateResult
from go_loop.gates.gate import Claim, Gate
from go_loop.system.listing import protected_files


class ProtectedFilesGate(Gate):
    def check(self, claim: Claim) -> GateResult:
        if claim.progress.status != "active":
            return GateResult()
        before = claim.progress.start.protected
        now = protected_files(claim.bench.tree, claim.run.settings.protect)
        paths = sorted({*before, *now} - bookkeeping(claim.run))
        changed = [path for path in paths if before.get(path, "absent") != now.get(path, "absent")]
        text = f"These protected files changed: {some(changed)}. Undo what you changed in them."
        return GateResult([text] if changed else [])
