"""Where a step is worked on: in the run's own tree, or in a worker's worktree.

A re-feed passes through here, so what it seldom needs is imported on demand.
"""

from collections.abc import Iterator
from pathlib import Path

from go_loop.engine.evidence import Commit
from go_loop.engine.order import ready_without
from go_loop.engine.paths import bookkeeping, tree_of
from go_loop.engine.plan import Step
from go_loop.engine.progress import Progress
from go_loop.engine.run import Run
from go_loop.gates.gate import Claim
from go_loop.gates.registry import objections_to

CommitsByStory = dict[str, list[Commit]]


class Site:
    """The usual site is the run's own tree, which the person and later steps also use."""

    def __init__(self, run: Run, step: Step) -> None:
        self.run = run
        self.step = step
        self.progress = run.steps[step.id]
        self.tree = Path(tree_of(run, step))

    def is_prepared(self) -> bool:
        return self.tree.is_dir()

    def commits(self, marked: set[str], head: str) -> tuple[CommitsByStory, list[str]]:
        """The commits of each story that is claimed, and the passed stories whose work is gone."""
        if head == self.progress.start.base and self.step.id not in marked:
            return {self.step.id: []}, []
        return self._attribute(marked)

    def own_commits(self, head: str) -> list[Commit]:
        by_story, _ = self.commits(set(), head)
        return by_story[self.step.id]

    def _attribute(self, marked: set[str]) -> tuple[CommitsByStory, list[str]]:
        from go_loop.runs.plan.commits import in_own_tree

        return in_own_tree(self.run, self.step, self.tree, marked)

    def frees_other_work(self) -> bool:
        """Whether parking the step is of any use."""
        return bool(ready_without(self.run, self.step))

    def obstacle_to_parking(self, claim: Claim) -> str:
        """Other work must start from a clean tree with passing tests."""
        if objections_to(claim) or claim.uncommitted_files:
            return "the tree is not clean"
        tests = claim.bench.tests.result
        if tests.weakened or not all(check.passed for check in tests.checks):
            return "tests fail or were weakened"
        return ""

    def make_way(self) -> None:
        """Clear the story's mark, or the next story's commit would include it."""
        from go_loop.runs.plan.plan_file import source_in

        source_in(self.run, self.run.tree).mark([self.step], done=False)

    def unlanded_branch(self) -> str:
        """The branch with work of the step's that the run's branch lacks, or nothing."""
        return ""

    def was_merged_by_hand(self) -> bool:
        """Whether the person has brought the step's unchecked work into the run's branch."""
        return False


class WorkerTree(Site):
    """The step has a worktree and a branch to itself, until its work lands."""

    def is_prepared(self) -> bool:
        return bool(self.progress.start.base) and self.tree.is_dir()

    def _attribute(self, marked: set[str]) -> tuple[CommitsByStory, list[str]]:
        from go_loop.runs.plan.commits import of_worker

        return of_worker(self.run, self.step, self.tree), []

    def frees_other_work(self) -> bool:
        return True

    def obstacle_to_parking(self, claim: Claim) -> str:
        return ""

    def make_way(self) -> None:
        """Its work and its mark stay in its own worktree."""

    def unlanded_branch(self) -> str:
        from go_loop.git.repository import branch_of, head, is_ancestor

        if not self.tree.is_dir() or is_ancestor(Path(self.run.root), head(self.tree), "HEAD"):
            return ""
        return branch_of(self.tree)

    def was_merged_by_hand(self) -> bool:
        """A squash or a rebase leaves none of its commits, so its files are looked for."""
        from go_loop.git.repository import GitFailed, changed_files

        root = Path(self.run.root)
        base = self.progress.start.base
        if not base:
            return False
        try:
            work = self._files_of_its_commits() - bookkeeping(self.run)
            return bool(work) and work <= changed_files(root, base, "HEAD")
        except GitFailed:  # When unsure, the work is checked.
            return True

    def _files_of_its_commits(self) -> set[str]:
        from go_loop.git.repository import changed_files, head

        root = Path(self.run.root)
        tips = self.progress.turns.unfinished_commits[-1:]  # Its worktree may be gone.
        if self.tree.is_dir():
            tips = [head(self.tree)]
        return changed_files(root, self.progress.start.base, tips[0]) if tips else set()


def site_of(run: Run, step: Step) -> Site:
    if run.steps[step.id].worktree.path:
        return WorkerTree(run, step)
    return Site(run, step)


def worker_trees_of(run: Run, steps: list[Step]) -> Iterator[WorkerTree]:
    for step in steps:
        site = site_of(run, step)
        if isinstance(site, WorkerTree):
            yield site


def active_in_own_tree(run: Run) -> list[Progress]:
    """The progress of the steps under way that no worker has."""
    sites = [site_of(run, step) for step in run.having("active")]
    return [site.progress for site in sites if not isinstance(site, WorkerTree)]
