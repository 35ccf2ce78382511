"""Landing a parallel worker's story: merge the run's branch into it, check, fast-forward."""

from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.engine.messages import merge_objection
from go_loop.engine.paths import bookkeeping, moved, relative
from go_loop.engine.plan import Step
from go_loop.engine.run import Run, tagged
from go_loop.plans.prd.flags import set_flags
from go_loop.system import git, worktrees
from go_loop.system.git import GitFailed, ask, branch_of, head, is_ancestor
from go_loop.system.shell import Shell

_MARKER = "^>{7} [0-9a-f]{40}"


def _refuse_other_branch(run: Run, step: Step) -> None:
    wanted, now = run.steps[step.id].lands_on, branch_of(Path(run.root))
    if now != wanted:
        raise Refusal(f"Story {step.id} lands on {wanted}, not on {now}. Switch back and resume.")


def merge_in(run: Run, step: Step, shell: Shell) -> list[str]:
    """Merge the run's branch into the worker's, and return our objections if that stopped.

    The PRD and the log are taken from the run's branch, so that flags never conflict.
    """
    root, tree = Path(run.root), Path(run.steps[step.id].tree)
    _refuse_other_branch(run, step)
    try:
        if _is_merging(tree):
            _conclude(run, step, head(root), shell)
        _take_bookkeeping(run, tree, "HEAD")
        tip = head(root)
        _merge(tree, tip)
        _conclude(run, step, tip, shell)
        _refuse_conflict_markers(tree, tip)
    except GitFailed as failure:
        return [merge_objection(str(failure))]
    finally:
        set_flags(worktrees.copy_in(root, tree, Path(run.plan.path)), [step], done=True)
    return []


def recover(run: Run, step: Step, shell: Shell) -> None:
    """After a crash in `merge_in`: an open merge would swallow the agent's next commit."""
    progress = run.steps[step.id]
    if not (progress.tree and progress.base and Path(progress.tree).is_dir()):
        return
    if _is_merging(Path(progress.tree)):
        merge_in(run, step, shell)  # any objection comes up again when the claim is judged
    elif not Path(moved(run, run.plan.path, progress.tree)).exists():
        worktrees.copy_in(Path(run.root), Path(progress.tree), Path(run.plan.path))


def _refuse_conflict_markers(tree: Path, tip: str) -> None:
    """We merge by a commit's id, so a marker with one is ours and no fixture of the project's."""
    changed = git.read(tree, "diff", "--name-only", "-z", f"-G{_MARKER}", tip, "HEAD").split("\0")[
        :-1
    ]
    if marked := changed and ask(tree, "grep", "-lE", _MARKER, "--", *changed):
        raise GitFailed(f"These files still have conflict markers:\n{marked}")


def _is_merging(tree: Path) -> bool:
    return ask(tree, "rev-parse", "-q", "--verify", "MERGE_HEAD") is not None


def _merge(tree: Path, tip: str) -> None:
    try:
        git.run(tree, "merge", "--no-ff", "--no-commit", "--no-autostash", tip)
    except GitFailed:
        if not _is_merging(tree):  # a conflict may be one that we can settle
            raise


def _take_bookkeeping(run: Run, tree: Path, source: str) -> None:
    for name in (name for name in bookkeeping(run) if not name.startswith("../")):
        if ask(tree, "checkout", source, "--", name) is None:
            git.run(tree, "rm", "-qf", "--cached", "--ignore-unmatch", "--", name)
            (tree / name).unlink(missing_ok=True)


def _conclude(run: Run, step: Step, tip: str, shell: Shell) -> None:
    tree, prd = Path(run.steps[step.id].tree), relative(run, run.plan.path)
    _take_bookkeeping(run, tree, tip)
    is_committed = (tree / prd).is_file() and ask(Path(run.root), "status", "-s", "--", prd) == ""
    if is_committed:  # otherwise the person's copy gets the flag when the story lands
        set_flags(tree / prd, [step], done=True)
        git.run(tree, "add", "--force", "--", prd)
    if conflicts := git.run(tree, "diff", "--name-only", "--diff-filter=U"):
        raise GitFailed(f"These files conflict:\n{conflicts}")
    if _is_merging(tree):  # commit linters let git's own wording through
        git.run(
            tree,
            "commit",
            "-qm",
            f"Merge branch '{run.steps[step.id].lands_on}' into {branch_of(tree)}",
            stop=shell.stop,
        )
    elif ask(tree, "diff", "--cached", "--quiet") is None:
        git.run(
            tree,
            "commit",
            "-qm",
            f"chore: story {tagged(step.id)} - keep only its flag",
            stop=shell.stop,
        )


def land(step: Step, run: Run) -> None:
    _refuse_other_branch(run, step)
    root, checked = Path(run.root), head(Path(run.steps[step.id].tree))
    if not is_ancestor(root, head(root), checked):
        raise BranchMoved
    try:
        # By default a merge replaces git-ignored files, which may be the person's only copy.
        git.run(
            root, "merge", "-q", "--ff-only", "--no-autostash", "--no-overwrite-ignore", checked
        )
    except GitFailed as failure:
        raise Refusal(f"Story {step.id} passed, but cannot land in {root}. {failure}") from failure
    set_flags(Path(run.plan.path), [step], done=True)


class BranchMoved(Exception):
    """The person committed while the merge was being checked."""
