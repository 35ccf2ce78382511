"""The story leaves nothing uncommitted."""

from go_loop.engine.text import some
from go_loop.engine.verdict import Gap, GateResult
from go_loop.gates.gate import Claim, Gate
from go_loop.git.private_files import ignored_at_start


class CleanTreeGate(Gate):
    stage = "turn"

    def __init__(self, can_be_waived: bool) -> None:
        self._can_be_waived = can_be_waived

    def check(self, claim: Claim) -> GateResult:
        work = []
        private = []
        for path in claim.uncommitted_files:
            if ignored_at_start(claim.run, path):
                private.append(path)
            else:
                work.append(path)
        gaps = []
        if private:
            gaps.append(_no_longer_ignored(private))
        if work:
            gaps.append(_not_committed(work, self._can_be_waived))
        return GateResult(gaps=gaps)


def _no_longer_ignored(paths: list[str]) -> Gap:
    text = (
        f"Git ignored these files when the run began, and no longer does: {some(paths)}. They may "
        "be private, so keep them on disk and out of git. Make git ignore them again before your "
        "next commit, and use `git rm --cached` on any that it tracks."
    )
    return Gap(text, f"no longer ignored: {some(paths)}")


def _not_committed(paths: list[str], can_be_waived: bool) -> Gap:
    finding = f"These changes are not committed: {some(paths)}."
    label = f"left uncommitted: {some(paths)}" if can_be_waived else ""
    return Gap(
        f"{finding} Commit your work; delete or git-ignore what your own test runs wrote.",
        label,
        files=paths,
        text_without_copy=f"{finding} Commit your work; git-ignore what your own test runs wrote.",
    )
