"""The files under --protect are as they were when the step began."""

from pathlib import Path

from go_loop.engine.paths import bookkeeping
from go_loop.engine.progress import Progress
from go_loop.engine.run import Run
from go_loop.engine.text import some
from go_loop.engine.verdict import Gap, GateResult
from go_loop.gates.gate import Claim, Gate
from go_loop.git.listing import protected_files


class ProtectedFilesGate(Gate):
    objects = True

    def check(self, claim: Claim) -> GateResult:
        if claim.progress.status != "active":
            return GateResult()
        return GateResult(protection_objections(claim.run, claim.progress, claim.bench.tree))


def protection_objections(run: Run, progress: Progress, tree: Path) -> list[Gap]:
    before = progress.start.protected
    now = protected_files(tree, run.settings.protect)
    paths = sorted({*before, *now} - bookkeeping(run))
    changed = [path for path in paths if before.get(path, "absent") != now.get(path, "absent")]
    if not changed:
        return []
    finding = f"These protected files changed: {some(changed)}."
    objection = Gap(
        f"{finding} Undo what you changed in them.",
        files=changed,
        text_without_copy=f"{finding} Say that you are blocked, so that the person can settle it.",
    )
    return [objection]
