"""Work on a pull request has to be done on its branch."""

from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.engine.origin import Origin
from go_loop.engine.run import Run
from go_loop.git.branch import checked_out
from go_loop.git.remotes import upstream_of
from go_loop.git.revisions import is_ancestor


def check_at_start(run: Run) -> None:
    origin = run.plan.origin
    if not origin or origin.kind != "pull request":
        return
    if run.has_own_worktree:
        raise Refusal(
            "A new worktree is not on the pull request's branch. Leave out --worktree, or give an "
            "agent --in-place."
        )
    tree = Path(run.root)
    _check_branch(tree, checked_out(tree), origin)
    if not is_ancestor(tree, origin.head_commit, "HEAD"):
        raise Refusal(
            f"This branch lacks {origin.head_commit[:7]}, the head of {origin.name}. Pull it, or "
            "if you have rewritten the branch, push it. Then start again."
        )


def check_at_resume(run: Run) -> None:
    """The person may have rebased by now, or the agent be in the middle of doing so."""
    origin = run.plan.origin
    if origin and origin.kind == "pull request" and (branch := checked_out(Path(run.root))):
        _check_branch(Path(run.root), branch, origin)


def _check_branch(tree: Path, branch: str, origin: Origin) -> None:
    # `gh pr checkout` may give the branch another name.
    its_refs = (f"refs/heads/{origin.head_branch}", f"refs/pull/{origin.number}/head")
    if branch != origin.head_branch and upstream_of(tree, branch) not in its_refs:
        raise Refusal(
            f"This tree is on {branch or 'no branch'}, and not on the branch of {origin.name}. "
            f"First run: gh pr checkout {origin.url}"
        )
