"""All the work on a plan, which may have taken several runs or been done by hand."""

from pathlib import Path

from go_loop.engine.paths import bookkeeping
from go_loop.engine.run import Run
from go_loop.evidence.change import StoryChange
from go_loop.git import revisions
from go_loop.runs.plan import audit
from go_loop.system.stopping import Stop


def work_on_plan(run: Run, stop: Stop, base: str | None = None) -> StoryChange:
    tree = Path(run.tree)
    base = _where_it_began(run, tree) if base is None else base
    base = revisions.base_or_empty_tree(tree, base)
    return StoryChange(tree, base, revisions.head(tree), None, bookkeeping(run), stop=stop)


def _where_it_began(run: Run, tree: Path) -> str:
    """The last commit before any of that work. Empty if it began with the repository."""
    starts = [run.base]
    if run.having("inherited"):
        commits = [story["commit"] for story in audit.evidence(run) if story["commit"]]
        starts += [revisions.parent_of(tree, commit) for commit in commits]
        # The log names only a story's last commit, and none for work that was done by hand.
        if run.branch and run.branch.merges_into:
            starts.append(revisions.commit_named(tree, run.branch.merges_into) or run.base)
    if not all(starts):
        return ""
    return revisions.common_ancestor(tree, [*dict.fromkeys(starts), "HEAD"])
