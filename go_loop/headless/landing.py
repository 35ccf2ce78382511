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
from go_loop.git import repository as git
from go_loop.git.repository import GitFailed, ask, branch_of, head, is_ancestor
from go_loop.git.snapshot import digest, is_uncommitted, snapshot
from go_loop.git.submodules import follow_pointers
from go_loop.headless.worker_trees import branch_name, queue_tree
from go_loop.plans.registry import source_of
from go_loop.runs.plan.commits import commits_for
from go_loop.store.files import write_atomic
from go_loop.store.records import Records
from go_loop.system.stopping import Stop

_MARKER = "^>{7} [0-9a-f]{40}"


def _refuse_other_branch(run: Run, steps: list[Step]) -> None:
    now = branch_of(Path(run.root))
    for step in steps:
        if (wanted := run.steps[step.id].worktree.lands_on) != now:
            raise Refusal(
                f"Story {step.id} lands on {wanted}, not on {now}. Switch back and resume."
            )


def merge_in(run: Run, step: Step, stop: Stop) -> list[str]:
    """Merge the run's branch into the worker's, and return our objections if that stopped.

    The plan and the log are taken from the run's branch, so that marks never conflict.
    """
    root, tree = Path(run.root), Path(run.steps[step.id].worktree.path)
    _refuse_other_branch(run, [step])
    subject = f"Merge branch '{run.steps[step.id].worktree.lands_on}' into {branch_name(tree)}"
    try:
        tip = head(root)
        if _is_merging(tree):
            _conclude(run, step, tree, tip, subject, stop)
        if is_ancestor(tree, tip, "HEAD"):
            if _has_only_its_mark(run, step, tip, stop):
                _refuse_conflict_markers(tree, tip)
                return []
        else:
            _take_bookkeeping(run, tree, "HEAD")
            _merge(tree, tip, root, stop)
        _conclude(run, step, tree, tip, subject, stop)
        _refuse_conflict_markers(tree, tip)
    except GitFailed as failure:
        return [merge_objection(str(failure))]
    finally:
        _mark_copy(run, step)
    return []


def _has_only_its_mark(run: Run, step: Step, tip: str, stop: Stop) -> bool:
    """The usual case, in which the worker's commits need no correcting."""
    root, tree = Path(run.root), Path(run.steps[step.id].worktree.path)
    prd = relative(run, run.plan.path)
    if git.changed_files(tree, tip, "HEAD") & bookkeeping(run) != {prd}:
        return False
    if not git.read(tree, "ls-tree", tip, "--", prd) or is_uncommitted(root, prd, stop):
        return False
    _mark_copy(run, step)
    return not is_uncommitted(tree, prd, stop)


def _mark_copy(run: Run, step: Step) -> None:
    tree = Path(run.steps[step.id].worktree.path)
    copy = worktrees.copy_in(Path(run.root), tree, Path(run.plan.path))
    source_of(run.plan, copy).mark([step], done=True)


def merge_together(run: Run, steps: list[Step], tree: Path, stop: Stop) -> list[Step]:
    """Put the run's branch and these stories in `tree`. Returns those that did not conflict."""
    root, before, merged = Path(run.root), head(tree), []
    git.run(tree, "checkout", "-qf", "--detach", head(root), stop=stop)
    follow_pointers(tree, before, root, stop)
    for step in steps:
        theirs, worktree = Path(run.steps[step.id].worktree.path), run.steps[step.id].worktree
        subject = f"Merge branch '{branch_name(theirs)}' into {worktree.lands_on}"
        try:
            _merge(tree, head(theirs), theirs, stop)
            _conclude(run, step, tree, "HEAD", subject, stop)
            merged.append(step)
        except GitFailed:
            git.run(tree, "checkout", "-qf", "--detach", "HEAD", stop=stop)
    return merged


def recover(run: Run, step: Step, stop: Stop) -> None:
    """Clean up after a crash in `merge_in`.

    If the merge stayed open, the agent's next commit would conclude it.
    """
    progress = run.steps[step.id]
    if not (
        progress.worktree.path
        and not progress.lacks_worktree
        and Path(progress.worktree.path).is_dir()
    ):
        return
    if _is_merging(Path(progress.worktree.path)):
        merge_in(run, step, stop)  # any objection comes up again when the claim is judged
    elif not Path(moved(run, run.plan.path, progress.worktree.path)).exists():
        worktrees.copy_in(Path(run.root), Path(progress.worktree.path), Path(run.plan.path))


def _refuse_conflict_markers(tree: Path, tip: str) -> None:
    """Refuse conflict markers that our merge left.

    We merge by commit id, so ours end in an id, unlike those in a project's test data.
    """
    changed = git.paths(tree, "diff", "--name-only", f"-G{_MARKER}", tip, "HEAD")
    if marked := changed and ask(tree, "grep", "-lE", _MARKER, "--", *changed):
        raise GitFailed(f"These files still have conflict markers:\n{marked}")


def _is_merging(tree: Path) -> bool:
    return ask(tree, "rev-parse", "-q", "--verify", "MERGE_HEAD") is not None


def _merge(tree: Path, commit: str, source: Path, stop: Stop) -> None:
    try:
        git.run(tree, *_plain_merge(tree), "--no-ff", "--no-commit", commit, stop=stop)
    except GitFailed:
        if not _is_merging(tree):  # Otherwise it is a conflict, perhaps one that we can settle.
            raise
    follow_pointers(tree, "HEAD", source, stop)


def _plain_merge(tree: Path) -> list[str]:
    no_options = f"branch.{branch_of(tree)}.mergeOptions="
    return ["-c", no_options, "-c", "merge.ff=true", "merge", "-q", "--no-autostash"]


def _take_bookkeeping(run: Run, tree: Path, source: str) -> None:
    names = [name for name in bookkeeping(run) if not name.startswith("../")]
    committed = git.paths(tree, "ls-tree", "--name-only", source, "--", *names) if names else []
    if committed:
        git.run(tree, "checkout", source, "--", *committed)
    for name in set(names) - set(committed):
        git.read(tree, "update-index", "--force-remove", "--", name)
        (tree / name).unlink(missing_ok=True)


def _conclude(run: Run, step: Step, tree: Path, plan_from: str, subject: str, stop: Stop) -> None:
    """Commit the merge, with the plan as in `plan_from` and this story's mark added."""
    prd = relative(run, run.plan.path)
    _take_bookkeeping(run, tree, plan_from)
    is_in_tree = not prd.startswith("../") and (tree / prd).is_file()
    # If the person's copy has uncommitted changes, it gets the mark when the story lands.
    if is_in_tree and not is_uncommitted(Path(run.root), prd, stop):
        source_of(run.plan, tree / prd).mark([step], done=True)
        git.run(tree, "add", "--force", "--", prd)
    if conflicts := {row.split("\t")[1] for row in git.paths(tree, "ls-files", "--unmerged")}:
        raise GitFailed("These files conflict:\n" + "\n".join(sorted(conflicts)))
    if not _is_merging(tree):  # Commit linters accept git's own wording only for a merge.
        if ask(tree, "diff-index", "--cached", "--quiet", "HEAD") is not None:
            return
        subject = f"chore: story {tagged(step.id)} - keep only its flag"
    try:
        git.run(tree, "commit", "-qm", run.settings.commit_subject or subject, stop=stop)
    except GitFailed as failure:
        raise GitFailed(f"{failure}\n{git.SUBJECT_HINT}") from failure


def land(records: Records, run: Run, steps: list[Step], tree: Path, stop: Stop) -> bool:
    """Fast-forward the run's branch to that of `tree`. False if it has moved on meanwhile."""
    _refuse_other_branch(run, steps)
    root, checked = Path(run.root), head(tree)
    if not is_ancestor(root, before := head(root), checked):
        return False
    if stop():
        raise Interrupted
    try:
        _stage_what_is_there(root, tree, checked, stop)
        # By default a merge replaces git-ignored files, which may be the person's only copy.
        git.run(root, *_plain_merge(root), "--ff-only", "--no-overwrite-ignore", checked, stop=stop)
    except GitFailed as failure:
        names = some([step.id for step in steps])
        raise Refusal(f"Story {names} passed, but cannot land in {root}. {failure}") from failure
    follow_pointers(root, before, tree, stop)
    mark_landed(records, run, steps)
    return True


def mark_landed(records: Records, run: Run, steps: list[Step]) -> None:
    with records.lock():
        source_of(run.plan).mark(steps, done=True)


def has_landed(run: Run, step: Step) -> bool:
    """Whether the run's branch has the story's work and more, as after a crash in a batch.

    Merging that branch into the worker's would leave no change to credit the story with.
    """
    root = Path(run.root)
    own = head(Path(run.steps[step.id].worktree.path))
    if own == head(root) or not is_ancestor(root, own, "HEAD"):
        return False
    _refuse_other_branch(run, [step])
    return bool(commits_for(run, step, set(), own)[0][step.id])


@contextmanager
def noting_batch(records: Records, run: Run, steps: list[Step], tree: Path) -> Iterator[None]:
    """While a batch lands, a note says which commit passed. Only a crash leaves it behind."""
    note = _batch_note(records, run)
    write_atomic(note, _batch_in(tree, steps))
    try:
        yield
    finally:
        note.unlink(missing_ok=True)


def finish_batch(records: Records, run: Run, stop: Stop) -> None:
    """Finish a landing that a crash cut short. Its files may be half written in the person's tree.

    Neither story could then land alone, if both changed one file.
    """
    note = _batch_note(records, run)
    tree = queue_tree(run)
    if note.exists() and tree.is_dir():
        noted = note.read_text()
        steps = [step for step in run.having("active") if step.id in noted.splitlines()[1:]]
        if noted == _batch_in(tree, steps):  # Otherwise the person has dropped a story since.
            land(records, run, steps, tree, stop)
    note.unlink(missing_ok=True)


def _batch_note(records: Records, run: Run) -> Path:
    return records.folder(run.id) / "landing"


def _batch_in(tree: Path, steps: list[Step]) -> str:
    return "\n".join([head(tree), *sorted(step.id for step in steps)])


def _stage_what_is_there(root: Path, tree: Path, commit: str, stop: Stop) -> None:
    """Stage the files that an interrupted landing wrote, or git would refuse to overwrite them."""
    changed = git.changed_files(root, "HEAD", commit) & snapshot(root, stop).dirty.keys()
    staged = git.paths(root, "diff-index", "--cached", "--name-only", "HEAD") if changed else []
    for path in changed - set(staged):
        if (root / path).is_file() and digest(root / path) == digest(tree / path):
            git.run(root, "add", "--force", "--", path, stop=stop)
