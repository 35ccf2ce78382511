"""Finding the commits that count for a story."""

from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from go_loop.engine.attribution import attribute, undone
from go_loop.engine.errors import Refusal
from go_loop.engine.evidence import Commit
from go_loop.engine.paths import bookkeeping, tree_of
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.turn import Turn
from go_loop.git.snapshot import digest
from go_loop.store.place import locate


def note_unfinished_commits(run: Run) -> None:
    """Record the commits that no pass has recorded: those of a turn cut short, or of a task."""
    from go_loop.git.repository import head

    for step in run.having("active") if run.plan.has_stories else run.plan.steps:
        progress, tree = run.steps[step.id], Path(tree_of(run, step))
        is_prepared = progress.start.base or not progress.worktree.path
        if progress.turns.attempts and is_prepared and tree.is_dir() and locate(tree).git_dir:
            with suppress(Refusal):  # Its base or its worktree may be gone by now.
                commits = commits_for(run, step, set(), head(tree))[0][step.id]
                progress.turns.unfinished_commits = [commit.sha for commit in commits]


def is_claimed(step: Step, turn: Turn, marked: set[str], commits: list[Commit]) -> bool:
    """Whether the agent claims the story.

    One with no mark is claimed by a commit, or by a waiver that says why there is none.
    """
    return bool(commits or turn.said("waiver")) if step.has_no_mark else step.id in marked


def commits_for(
    run: Run, step: Step, flagged: set[str], head: str
) -> tuple[dict[str, list[Commit]], list[str]]:
    """The commits of each story that is claimed, and the passed stories whose work is gone."""
    tree, progress = Path(tree_of(run, step)), run.steps[step.id]
    if head == progress.start.base and step.id not in flagged:
        return {step.id: []}, []
    from go_loop.git.repository import commits_since

    # Committing the person's own files, as with `git add -A`, does not count as work.
    swept = {
        path
        for path, content in progress.start.already_dirty.items()
        if digest(tree / path) == content
    }

    def work_in(commits: list[Commit]) -> list[Commit]:
        if not swept:
            return commits
        return [replace(c, files=[path for path in c.files if path not in swept]) for c in commits]

    in_step = commits_since(
        tree, progress.start.base, run.older_commits, bookkeeping(run), bool(progress.worktree.path)
    )
    if progress.worktree.path:  # a worker's branch holds one story
        work = work_in(in_step)
        return attribute(run, step.id, set(), work, work), []
    in_run = in_step
    if progress.start.base != run.base:
        in_run = _commits_in_run(run, tree)
    claimable = flagged | {each.id for each in run.plan.steps if each.has_no_mark}
    commits = attribute(run, step.id, claimable, work_in(in_run), work_in(in_step))
    return commits, undone(run, in_run)


def _commits_in_run(run: Run, tree: Path) -> list[Commit]:
    """All commits since the run began. Git need only describe those after the recorded ones."""
    from go_loop.git.repository import commits_since, ids_since

    recorded = {
        c.sha: c for step in run.having("passed") for c in run.steps[step.id].result.commits
    }
    known = list(takewhile(recorded.__contains__, ids_since(tree, run.base)))
    rest = commits_since(tree, run.base, [*run.older_commits, *known[-1:]], bookkeeping(run))
    return [*(recorded[sha] for sha in known), *rest]
