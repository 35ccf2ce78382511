"""Landing a parallel worker's story: merge the run's branch into it, check, fast-forward."""

from pathlib import Path

from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.messages import merge_objection
from go_loop.engine.paths import bookkeeping, moved, relative
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.text import tagged
from go_loop.plans.registry import source_of
from go_loop.store.records import Records
from go_loop.system import git, worktrees
from go_loop.system.git import GitFailed, ask, branch_of, head, is_ancestor
from go_loop.system.snapshot import snapshot
from go_loop.system.stopping import Stop

_MARKER = "^>{7} [0-9a-f]{40}"


def _refuse_other_branch(run: Run, step: Step) -> None:
    wanted, now = run.steps[step.id].worktree.lands_on, branch_of(Path(run.root))
    if now != wanted:
        raise Refusal(f"Story {step.id} lands on {wanted}, not on {now}. Switch back and resume.")


def merge_in(run: Run, step: Step, stop: Stop) -> list[str]:
    """Merge the run's branch into the worker's, and return our objections if that stopped.

    The PRD and the log are taken from the run's branch, so that flags never conflict.
    """
    root, tree = Path(run.root), Path(run.steps[step.id].worktree.path)
    _refuse_other_branch(run, step)
    try:
        if _is_merging(tree):
            _conclude(run, step, head(root), stop)
        _take_bookkeeping(run, tree, "HEAD")
        tip = head(root)
        _merge(tree, tip, stop)
        _conclude(run, step, tip, stop)
        _refuse_conflict_markers(tree, tip)
    except GitFailed as failure:
        return [merge_objection(str(failure))]
    finally:
        source_of(run.plan, worktrees.copy_in(root, tree, Path(run.plan.path))).mark([step], True)
    return []


def recover(run: Run, step: Step, stop: Stop) -> None:
    """After a crash in `merge_in`: an open merge would swallow the agent's next commit."""
    progress = run.steps[step.id]
    if not (
        progress.worktree.path and progress.start.base and Path(progress.worktree.path).is_dir()
    ):
        return
    if _is_merging(Path(progress.worktree.path)):
        merge_in(run, step, stop)  # any objection comes up again when the claim is judged
    elif not Path(moved(run, run.plan.path, progress.worktree.path)).exists():
        worktrees.copy_in(Path(run.root), Path(progress.worktree.path), Path(run.plan.path))


def _refuse_conflict_markers(tree: Path, tip: str) -> None:
    """We merge by a commit's id, so a marker with one is ours and no fixture of the project's."""
    changed = git.paths(tree, "diff", "--name-only", f"-G{_MARKER}", tip, "HEAD")
    if marked := changed and ask(tree, "grep", "-lE", _MARKER, "--", *changed):
        raise GitFailed(f"These files still have conflict markers:\n{marked}")


def _is_merging(tree: Path) -> bool:
    return ask(tree, "rev-parse", "-q", "--verify", "MERGE_HEAD") is not None


def _merge(tree: Path, tip: str, stop: Stop) -> None:
    try:
        git.run(tree, "merge", "--no-ff", "--no-commit", "--no-autostash", tip, stop=stop)
    except GitFailed:
        if not _is_merging(tree):  # a conflict may be one that we can settle
            raise


def _take_bookkeeping(run: Run, tree: Path, source: str) -> None:
    for name in (name for name in bookkeeping(run) if not name.startswith("../")):
        if git.read(tree, "ls-tree", source, "--", name):
            git.run(tree, "checkout", source, "--", name)
        else:
            git.run(tree, "rm", "-qf", "--cached", "--ignore-unmatch", "--", name)
            (tree / name).unlink(missing_ok=True)


def _conclude(run: Run, step: Step, tip: str, stop: Stop) -> None:
    tree, prd = Path(run.steps[step.id].worktree.path), relative(run, run.plan.path)
    _take_bookkeeping(run, tree, tip)
    is_in_tree = not prd.startswith("../") and (tree / prd).is_file()
    is_committed = is_in_tree and prd not in snapshot(Path(run.root)).dirty
    if is_committed:  # otherwise the person's copy gets the flag when the story lands
        source_of(run.plan, tree / prd).mark([step], done=True)
        git.run(tree, "add", "--force", "--", prd)
    if conflicts := git.run(tree, "diff", "--name-only", "--diff-filter=U"):
        raise GitFailed(f"These files conflict:\n{conflicts}")
    if _is_merging(tree):  # Commit linters accept git's own wording for a merge.
        subject = f"Merge branch '{run.steps[step.id].worktree.lands_on}' into {branch_of(tree)}"
    elif ask(tree, "diff", "--cached", "--quiet") is None:
        subject = f"chore: story {tagged(step.id)} - keep only its flag"
    else:
        return
    git.run(tree, "commit", "-qm", subject, stop=stop)


def land(records: Records, run: Run, step: Step, stop: Stop) -> bool:
    """Fast-forward the run's branch. False if it has moved since it was merged in."""
    _refuse_other_branch(run, step)
    root, checked = Path(run.root), head(Path(run.steps[step.id].worktree.path))
    if not is_ancestor(root, head(root), checked):
        return False
    if stop():
        raise Interrupted
    try:
        # By default a merge replaces git-ignored files, which may be the person's only copy.
        flags = ("-q", "--ff-only", "--no-autostash", "--no-overwrite-ignore")
        git.run(root, "merge", *flags, checked, stop=stop)
    except GitFailed as failure:
        raise Refusal(f"Story {step.id} passed, but cannot land in {root}. {failure}") from failure
    with records.lock():
        source_of(run.plan).mark([step], done=True)
    return True
