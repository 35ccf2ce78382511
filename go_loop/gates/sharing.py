"""Whether a story's checks can be shared with other stories'."""

from go_loop.gates.gate import Claim
from go_loop.testing.baseline import Baseline, load_baseline
from go_loop.testing.integrity.compare import is_opaque


def may_lose_tests(claim: Claim) -> bool:
    """In a batch, another story's new test could hide that this one removed a test."""
    path = claim.bench.baseline
    baseline = load_baseline(path) if path and path.exists() else Baseline()
    if any(any(run.counts.values()) and is_opaque(run) for run in baseline.runs):
        return True
    changed = {path for commit in claim.commits for path in commit.files}
    if changed.isdisjoint(baseline.sources):
        return False
    return any(file.counts.removed for file in claim.change.files if file.path in baseline.sources)
