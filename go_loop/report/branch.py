"""What else is on a run's branch, and whether the branch is still as it was checked."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

from go_loop.engine.evidence import Commit
from go_loop.engine.paths import bookkeeping, log_path, relative
from go_loop.engine.progress import Progress
from go_loop.engine.run import Branch, Run
from go_loop.engine.statuses import DONE
from go_loop.git import branch_history as history
from go_loop.git.branch import checked_out
from go_loop.git.branch_history import LoggedCommit
from go_loop.git.calls import GitFailed
from go_loop.runs import lookup
from go_loop.store.records import Records

MOST_COMMITS = 5000
_MOST_TIPS = 1000  # Their ids must fit in one command line.


@dataclass
class BranchState:
    name: str = ""  # Empty on a detached HEAD.
    # Oldest first, each with only those of its steps that bear on the branch.
    other_runs: list[Run] = field(default_factory=list)
    missing: list[Commit] = field(default_factory=list)  # They passed, and are not on the branch.
    # These two have the commits that no story accounts for, oldest first.
    after_the_check: list[Commit] = field(default_factory=list)
    before_the_check: list[Commit] = field(default_factory=list)
    is_deleted: bool = False
    problem: str = ""  # Why not all of it was read.


def tree_to_ask(records: Records, run: Run) -> Path:
    """The run's own working tree may be gone."""
    trees = (Path(tree) for tree in (run.tree, run.root))
    return next((tree for tree in trees if tree.is_dir()), records.place.root)


def tip_of(records: Records, run: Run) -> str:
    """Empty outside git, and if the branch is gone."""
    if not run.branch:
        return ""
    name = _branch_of(run, run.branch).name
    return history.commit_at(tree_to_ask(records, run), f"refs/heads/{name}" if name else "HEAD")


def read_branch(records: Records, run: Run) -> BranchState:
    if not run.branch:
        return BranchState()
    branch = _branch_of(run, run.branch)
    try:
        return _read(records, run, branch)
    except GitFailed as failure:
        return BranchState(branch.name, problem=str(failure))


def _branch_of(run: Run, recorded: Branch) -> Branch:
    """An agent that entered a worktree commits to that worktree's branch."""
    if run.tree == run.root or not Path(run.tree).is_dir():
        return recorded
    name = checked_out(Path(run.tree))
    if name == recorded.name:
        return recorded
    return Branch(name, recorded.merges_into or recorded.name, recorded.remote)


def _read(records: Records, run: Run, branch: Branch) -> BranchState:
    tree = tree_to_ask(records, run)
    tip = tip_of(records, run)
    checked = [sha for progress in run.steps.values() for sha in _checked(progress)]
    state = BranchState(branch.name, is_deleted=not tip and bool(run.base or checked))
    tips = [tip] if tip else list(history.look_up(tree, checked[-_MOST_TIPS:]))
    if not tips:
        return state
    missing = history.not_reached(tree, checked, tip) if tip else set()
    commits = _commits_of_the_branch(tree, run, branch, tips, set(checked) - missing)
    if len(commits) == MOST_COMMITS:
        state.problem = f"Only its newest {MOST_COMMITS:,} commits were read."

    others = [other for other in lookup.all_runs(records) if other.id != run.id and other.branch]
    others.sort(key=lambda other: other.started_at)
    shas = {commit.sha for commit in commits}
    rewritten = _rewritten(tree, others, commits)
    present = shas | rewritten
    others = [other for other in others if not present.isdisjoint(_commit_ids(other))]
    state.other_runs = _what_still_holds(others, run, present)

    for each in (*state.other_runs, run):
        for progress in each.steps.values():
            subjects = {commit.sha: commit.subject for commit in progress.result.commits}
            gone = [sha for sha in _checked(progress) if sha in missing or sha in rewritten]
            state.missing += [Commit(sha, subjects.get(sha, "")) for sha in gone]
    _note_the_unaccounted(state, commits, [*others, run])
    return state


def _checked(progress: Progress) -> list[str]:
    """The commits with which a step passed."""
    if progress.status != "passed":
        return []
    recorded = [commit.sha for commit in progress.result.commits]
    return list(dict.fromkeys([*recorded, *progress.turns.unfinished_commits]))


def _commit_ids(run: Run) -> list[str]:
    return [sha for progress in run.steps.values() for sha in progress.commit_ids]


def _commits_of_the_branch(
    tree: Path, run: Run, branch: Branch, tips: list[str], own: set[str]
) -> list[LoggedCommit]:
    """Newest first. With nothing left to merge into, they are those since the run began."""
    targets = _targets(tree, branch)
    if targets:
        commits = history.commits_between(tree, targets, tips, MOST_COMMITS)
        is_merged = bool(own) and own.isdisjoint(commit.sha for commit in commits)
        if commits or not is_merged:
            return commits
    return history.commits_between(tree, [run.base] if run.base else [], tips, MOST_COMMITS)


def _targets(tree: Path, branch: Branch) -> list[str]:
    """The tips of what the branch merges into. Either the local or the remote one may be ahead."""
    for name in (branch.merges_into, history.default_branch_of(tree, branch.remote)):
        if name and name != branch.name:
            refs = (f"refs/heads/{name}", f"refs/remotes/{branch.remote}/{name}")
            tips = [history.commit_at(tree, ref) for ref in refs]
            if any(tips):
                return list(filter(None, tips))
    return []


def _rewritten(tree: Path, runs: list[Run], commits: list[LoggedCommit]) -> set[str]:
    """The runs' commits of which the branch has only an amended or a rebased copy."""
    recorded = {sha for run in runs for sha in _commit_ids(run)}
    copies = {commit.identity for commit in commits if commit.sha not in recorded}
    if not copies:
        return set()
    elsewhere = recorded - {commit.sha for commit in commits}
    originals = history.look_up(tree, sorted(elsewhere))
    return {sha for sha, commit in originals.items() if commit.identity in copies}


def _what_still_holds(others: list[Run], run: Run, present: set[str]) -> list[Run]:
    """Leave out work that is not on the branch, and open stories that a later run has taken up."""
    kept = []
    taken_up: set[tuple[str, str]] = set()
    for each in sorted([*others, run], key=lambda each: each.started_at, reverse=True):
        plan = relative(each, each.plan.path) if each.plan.path else each.plan.target
        steps = []
        for step in each.plan.steps:
            progress = each.steps[step.id]
            if progress.status not in DONE:
                holds = (plan, step.title) not in taken_up
            elif progress.commit_ids:
                holds = not present.isdisjoint(progress.commit_ids)
            else:
                holds = progress.status != "inherited"
            if holds:
                steps.append(step)
        for step in each.plan.steps:
            # A mark that was set by hand settles nothing about the work that was left unfinished.
            if each.steps[step.id].status != "inherited":
                taken_up.add((plan, step.title))
        if each is not run and steps:
            progresses = {step.id: each.steps[step.id] for step in steps}
            kept.append(replace(each, plan=replace(each.plan, steps=steps), steps=progresses))
    return kept[::-1]


def _note_the_unaccounted(state: BranchState, commits: list[LoggedCommit], runs: list[Run]) -> None:
    of_stories = {sha for run in runs for sha in _commit_ids(run)}
    checked = {sha for run in runs for each in run.steps.values() for sha in _checked(each)}
    known = {commit.sha for commit in commits} | {run.base for run in runs}
    with_stories = [run for run in runs if run.plan.has_stories]
    logs = {relative(run, log_path(run)) for run in with_stories}
    plans = {path for run in with_stories for path in _plan_files(run)}

    was_checked: set[str] = set()  # A story passed with these in its history.
    for commit in commits:
        is_before = commit.sha in checked or commit.sha in was_checked
        if is_before:
            was_checked.update(commit.parents)
        if commit.sha in of_stories:
            continue
        if len(commit.parents) > 1:
            is_accounted = known.issuperset(commit.parents) and _made_during(commit, runs)
        elif not commit.files:
            is_accounted = False
        elif commit.files <= logs:
            is_accounted = True
        else:  # The plan is committed before its stories, and a mark may get a commit of its own.
            is_accounted = commit.files <= plans and (is_before or _made_during(commit, runs))
        if not is_accounted:
            is_after = bool(checked) and not is_before
            found = state.after_the_check if is_after else state.before_the_check
            found.insert(0, Commit(commit.sha, commit.subject))


def _plan_files(run: Run) -> set[str]:
    spec = {relative(run, run.plan.spec)} if run.plan.spec else set()
    return bookkeeping(run) | spec


def _made_during(commit: LoggedCommit, runs: list[Run]) -> bool:
    for run in runs:
        ended_at = math.inf if run.running else run.ending.left_at or run.updated_at
        if int(run.started_at) <= commit.committed_at <= ended_at:
            return True
    return False
