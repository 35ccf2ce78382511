"""A commit holds only a pointer to a repository inside the project."""

import os

from go_loop.engine.verdict import Gap, GateResult
from go_loop.gates.gate import Claim
from go_loop.git import repository as git


def judge_repositories(claim: Claim) -> GateResult:
    tree = claim.bench.tree
    changed = {path for commit in claim.commits for path in commit.files}
    gaps = []
    to_look_at = []
    for path in sorted(changed):
        if not os.path.exists(tree / path / ".git"):
            continue
        if path not in git.submodules(tree).values():
            text = (
                f"{path} is a git repository of its own, so a clone gets none of its files. Make "
                "it a submodule, or commit its files as ordinary ones."
            )
            gaps.append(Gap(text, files=[path]))
        elif not git.is_pushed(tree / path):
            to_look_at.append(f"Submodule {path} is at a commit that has not been pushed.")
    return GateResult(gaps=gaps, to_check=to_look_at)
