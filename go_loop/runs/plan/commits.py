"""Finding the commits that count for a story."""

from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from go_loop.engine.attribution import attribute, undone
from go_loop.engine.evidence import Commit
from go_loop.engine.paths import bookkeeping
from go_loop.engine.plan import Step
from go_loop.engine.progress import StartingPoint
from go_loop.engine.run import Run
from go_loop.engine.tags import NO_CHANGE
from go_loop.engine.turn import Turn
from go_loop.git.snapshot import digest


def is_claimed(step: Step, turn: Turn, marked: set[str], commits: list[Commit]) -> bool:
    """Whether the agent claims the story.

    One with no mark is claimed by a commit, or by a waiver that says why there is none. On a
    pull request, an agent that changes nothing gives an answer, and that is no claim.
    """
    if step.pr_item:
        return bool(commits) and not turn.said(NO_CHANGE)
    return bool(commits or turn.said("waiver")) if step.has_no_mark else step.id in marked


def of_worker(run: Run, step: Step, tree: Path) -> dict[str, list[Commit]]:
    """A worker's branch holds one story."""
    from go_loop.git.repository import commits_since

    start = run.steps[step.id].start
    made = commits_since(tree, start.base, run.older_commits, bookkeeping(run), own_line=True)
    work = _without(made, _swept_up(start, tree))
    return attribute(run, step.id, set(), work, work)


def in_own_tree(
    run: Run, step: Step, tree: Path, marked: set[str]
) -> tuple[dict[str, list[Commit]], list[str]]:
    """The commits of each story that is claimed, and the passed stories whose work is gone."""
    from go_loop.git.repository import commits_since

    start = run.steps[step.id].start
    in_step = commits_since(tree, start.base, run.older_commits, bookkeeping(run))
    in_run = in_step
    if start.base != run.base:
        in_run = _commits_in_run(run, tree)
    swept = _swept_up(start, tree)
    claimable = marked | {each.id for each in run.plan.steps if each.has_no_mark}
    commits = attribute(run, step.id, claimable, _without(in_run, swept), _without(in_step, swept))
    return commits, undone(run, in_run)


def _swept_up(start: StartingPoint, tree: Path) -> set[str]:
    """The person's own files. Committing them, as `git add -A` does, is not work."""
    return {path for path, content in start.already_dirty.items() if digest(tree / path) == content}


def _without(commits: list[Commit], paths: set[str]) -> list[Commit]:
    if not paths:
        return commits
    trimmed = []
    for commit in commits:
        files = [path for path in commit.files if path not in paths]
        trimmed.append(replace(commit, files=files))
    return trimmed


def _commits_in_run(run: Run, tree: Path) -> list[Commit]:
    """All commits since the run began. Git need only describe those after the recorded ones."""
    from go_loop.git.repository import commits_since, ids_since

    recorded = {}
    for step in run.having("passed"):
        for commit in run.steps[step.id].result.commits:
            recorded[commit.sha] = commit
    known = list(takewhile(recorded.__contains__, ids_since(tree, run.base)))
    rest = commits_since(tree, run.base, [*run.older_commits, *known[-1:]], bookkeeping(run))
    return [*(recorded[sha] for sha in known), *rest]
