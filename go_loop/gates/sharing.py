"""Whether a story's checks can be shared with other stories'."""

from go_loop.gates.gate import Claim
from go_loop.git import repository as git
from go_loop.testing.baseline import Baseline, load_baseline
from go_loop.testing.integrity.compare import is_opaque


def may_lose_tests(claim: Claim) -> bool:
    """In a batch, another story's new test could hide that this one removed a test."""
    path = claim.bench.baseline
    baseline = load_baseline(path) if path and path.exists() else Baseline()
    if any(any(run.counts.values()) and is_opaque(run) for run in baseline.runs):
        return True
    files = {path for commit in claim.commits for path in commit.files} & baseline.sources.keys()
    if not files:
        return False
    span = git.span_of(claim.bench.tree, claim.commits)
    rows = git.paths(claim.bench.tree, "diff-tree", "-r", "--numstat", *span, "--", *files)
    return any(row.split("\t")[1] != "0" for row in rows)
