"""Landing a parallel worker's story: merge the run's branch into it, check, fast-forward."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from go_loop.checkouts import worktrees
from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.messages import merge_objection
from go_loop.engine.paths import bookkeeping, moved, relative
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.text import some, tagged
from go_loop.git import merging
from go_loop.git import repository as git
from go_loop.git.repository import GitFailed, branch_of, head, is_ancestor
from go_loop.git.snapshot import digest, is_uncommitted, snapshot
from go_loop.git.submodules import follow_pointers
from go_loop.headless.worker_trees import branch_name, queue_tree
from go_loop.plans.registry import source_of
from go_loop.runs.handle import RunHandle
from go_loop.runs.sites import WorkerTree, site_of
from go_loop.store.files import write_atomic
from go_loop.system.stopping import Stop


def _refuse_other_branch(run: Run, steps: list[Step]) -> None:
    now = branch_of(Path(run.root))
    for step in steps:
        wanted = run.steps[step.id].worktree.lands_on
        if wanted != now:
            raise Refusal(
                f"Story {step.id} lands on {wanted}, not on {now}. Switch back and resume."
            )


def merge_in(run: Run, step: Step, stop: Stop) -> list[str]:
    """Merge the run's branch into the worker's, and return our objections if that stopped.

    The plan and the log are taken from the run's branch, so that marks never conflict.
    """
    root = Path(run.root)
    tree = site_of(run, step).tree
    _refuse_other_branch(run, [step])
    subject = f"Merge branch '{run.steps[step.id].worktree.lands_on}' into {branch_name(tree)}"
    try:
        tip = head(root)
        if merging.is_merging(tree):
            _conclude(run, step, tree, tip, subject, stop)
        if is_ancestor(tree, tip, "HEAD"):
            if _has_only_its_mark(run, step, tip, stop):
                _refuse_conflict_markers(tree, tip)
                return []
        else:
            _take_bookkeeping(run, tree, "HEAD")
            merging.begin_merge(tree, tip, root, stop)
        _conclude(run, step, tree, tip, subject, stop)
        _refuse_conflict_markers(tree, tip)
    except GitFailed as failure:
        return [merge_objection(str(failure))]
    finally:
        _mark_copy(run, step)
    return []


def _has_only_its_mark(run: Run, step: Step, tip: str, stop: Stop) -> bool:
    """The usual case, in which the worker's commits need no correcting."""
    root = Path(run.root)
    tree = site_of(run, step).tree
    prd = relative(run, run.plan.path)
    if git.changed_files(tree, tip, "HEAD") & bookkeeping(run) != {prd}:
        return False
    if not merging.has_file(tree, tip, prd) or is_uncommitted(root, prd, stop):
        return False
    _mark_copy(run, step)
    return not is_uncommitted(tree, prd, stop)


def _mark_copy(run: Run, step: Step) -> None:
    tree = site_of(run, step).tree
    copy = worktrees.copy_in(Path(run.root), tree, Path(run.plan.path))
    source_of(run.plan, copy).mark([step], done=True)


def merge_together(run: Run, steps: list[Step], tree: Path, stop: Stop) -> list[Step]:
    """Put the run's branch and these stories in `tree`. Returns those that did not conflict."""
    root = Path(run.root)
    before = head(tree)
    merged = []
    merging.force_checkout(tree, head(root), stop)
    follow_pointers(tree, before, root, stop)
    for step in steps:
        theirs = site_of(run, step).tree
        worktree = run.steps[step.id].worktree
        subject = f"Merge branch '{branch_name(theirs)}' into {worktree.lands_on}"
        try:
            merging.begin_merge(tree, head(theirs), theirs, stop)
            _conclude(run, step, tree, "HEAD", subject, stop)
            merged.append(step)
        except GitFailed:
            merging.force_checkout(tree, "HEAD", stop)
    return merged


def recover(site: WorkerTree, stop: Stop) -> None:
    """Clean up after a crash in `merge_in`.

    If the merge stayed open, the agent's next commit would conclude it.
    """
    run = site.run
    if not site.is_prepared():
        return
    if merging.is_merging(site.tree):
        merge_in(run, site.step, stop)  # Any objection comes up again when the claim is judged.
    elif not Path(moved(run, run.plan.path, str(site.tree))).exists():
        worktrees.copy_in(Path(run.root), site.tree, Path(run.plan.path))


def _refuse_conflict_markers(tree: Path, tip: str) -> None:
    files = merging.files_with_markers(tree, tip)
    if files:
        raise GitFailed("These files still have conflict markers:\n" + "\n".join(files))


def _take_bookkeeping(run: Run, tree: Path, source: str) -> None:
    names = [name for name in bookkeeping(run) if not name.startswith("../")]
    merging.take_files(tree, source, names)


def _conclude(run: Run, step: Step, tree: Path, plan_from: str, subject: str, stop: Stop) -> None:
    """Commit the merge, with the plan as in `plan_from` and this story's mark added."""
    prd = relative(run, run.plan.path)
    _take_bookkeeping(run, tree, plan_from)
    is_in_tree = not prd.startswith("../") and (tree / prd).is_file()
    # If the person's copy has uncommitted changes, it gets the mark when the story lands.
    if is_in_tree and not is_uncommitted(Path(run.root), prd, stop):
        source_of(run.plan, tree / prd).mark([step], done=True)
        merging.stage(tree, prd)
    conflicts = merging.conflicts(tree)
    if conflicts:
        raise GitFailed("These files conflict:\n" + "\n".join(conflicts))
    if not merging.is_merging(tree):  # Commit linters accept git's own wording only for a merge.
        if not merging.staged_files(tree):
            return
        subject = f"chore: story {tagged(step.id)} - keep only its flag"
    merging.commit_staged(tree, run.settings.commit_subject or subject, stop)


def land(handle: RunHandle, steps: list[Step], tree: Path, stop: Stop) -> bool:
    """Fast-forward the run's branch to that of `tree`. False if it has moved on meanwhile."""
    run = handle.run
    _refuse_other_branch(run, steps)
    root = Path(run.root)
    checked = head(tree)
    before = head(root)
    if not is_ancestor(root, before, checked):
        return False
    if stop():
        raise Interrupted
    try:
        _stage_what_is_there(root, tree, checked, stop)
        merging.fast_forward(root, checked, stop)
    except GitFailed as failure:
        names = some([step.id for step in steps])
        raise Refusal(f"Story {names} passed, but cannot land in {root}. {failure}") from failure
    follow_pointers(root, before, tree, stop)
    mark_landed(handle, steps)
    return True


def mark_landed(handle: RunHandle, steps: list[Step]) -> None:
    with handle.edit() as run:
        source_of(run.plan).mark(steps, done=True)


def has_landed(run: Run, step: Step) -> bool:
    """Whether the run's branch has the story's work and more, as after a crash in a batch.

    Merging that branch into the worker's would leave no change to credit the story with.
    """
    root = Path(run.root)
    own = head(site_of(run, step).tree)
    if own == head(root) or not is_ancestor(root, own, "HEAD"):
        return False
    _refuse_other_branch(run, [step])
    return bool(site_of(run, step).own_commits(own))


@contextmanager
def noting_batch(handle: RunHandle, steps: list[Step], tree: Path) -> Iterator[None]:
    """While a batch lands, a note says which commit passed. Only a crash leaves it behind."""
    note = _batch_note(handle)
    write_atomic(note, _batch_in(tree, steps))
    try:
        yield
    finally:
        note.unlink(missing_ok=True)


def finish_batch(handle: RunHandle, stop: Stop) -> None:
    """Finish a landing that a crash cut short. Its files may be half written in the person's tree.

    Neither story could then land alone, if both changed one file.
    """
    run = handle.run
    note = _batch_note(handle)
    tree = queue_tree(run)
    if note.exists() and tree.is_dir():
        noted = note.read_text()
        steps = [step for step in run.having("active") if step.id in noted.splitlines()[1:]]
        if noted == _batch_in(tree, steps):  # Otherwise the person has dropped a story since.
            land(handle, steps, tree, stop)
    note.unlink(missing_ok=True)


def _batch_note(handle: RunHandle) -> Path:
    return handle.folder / "landing"


def _batch_in(tree: Path, steps: list[Step]) -> str:
    return "\n".join([head(tree), *sorted(step.id for step in steps)])


def _stage_what_is_there(root: Path, tree: Path, commit: str, stop: Stop) -> None:
    """Stage the files that an interrupted landing wrote, or git would refuse to overwrite them."""
    changed = git.changed_files(root, "HEAD", commit) & snapshot(root, stop).dirty.keys()
    if not changed:
        return
    for path in changed - merging.staged_files(root):
        if (root / path).is_file() and digest(root / path) == digest(tree / path):
            merging.stage(root, path, stop)
