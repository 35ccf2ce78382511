"""Which old runs and worktrees can go, and removing them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from go_loop.agents import roster
from go_loop.checkouts import worktrees
from go_loop.engine.concerns import losses
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Run
from go_loop.engine.statuses import DONE, OPEN
from go_loop.engine.text import some
from go_loop.git import repository as git
from go_loop.git.branch import checked_out
from go_loop.git.file_history import was_ever_committed
from go_loop.git.hidden import hidden_files
from go_loop.git.snapshot import digest, snapshot
from go_loop.git.worktree_contents import ignored_entries
from go_loop.runs import lookup
from go_loop.runs.handle import RunHandle
from go_loop.runs.safekeeping.losses import is_lost, tree_of_copy
from go_loop.store.place import locate
from go_loop.store.records import Records


class Item(NamedTuple):
    kind: Literal["run", "worktree"]
    name: str  # The run's id, or the worktree's path.
    title: str
    kept_because: str  # Empty if it can go.


def plan_cleaning(records: Records, ended_before: float) -> list[Item]:
    """List the runs that ended before the given time, each preceded by its worktrees."""
    runs = list(lookup.all_runs(records))
    agents = {agent.run_id: agent.name for agent in roster.everyone()}
    newest = {run.root: run.id for run in reversed(runs) if not run.has_own_worktree}
    items = []
    for run in runs:
        if run.running or run.updated_at >= ended_before:
            continue
        handle = RunHandle(records, run)
        needed = f"agent {agents[run.id]} has it" if run.id in agents else _resume_needs(run, runs)
        trees = []
        for tree in _worktrees_of(run):
            kept_because = needed or _other_run_needs(tree, run, runs) or _unlanded(handle, tree)
            trees.append(Item("worktree", str(tree), run.plan.title, kept_because))
        needed = needed or _backup_needs(handle)
        if not needed and any(tree.kept_because for tree in trees):
            needed = "its worktree is kept"
        if not needed and run.id in newest.values():
            needed = "it is the newest, which `status` and `reopen` use"
        items += [*trees, Item("run", run.id, run.plan.title, needed)]
    return items


def clean(records: Records, agreed: list[Item], ended_before: float) -> list[Item]:
    """Remove what the person agreed to.

    Each item is checked again, since it may have changed while they decided.
    """
    items = plan_cleaning(records, ended_before)
    removed = [item for item in items if item in agreed and not item.kept_because]
    for item in removed:
        if item.kind == "worktree":
            tree = Path(item.name)
            branch = checked_out(Path(item.name))
            worktrees.remove(records.place.root, tree, branch if _is_ours(branch) else "")
            if tree.exists():
                raise Refusal(f"git could not remove {tree}. Try `git worktree remove` on it.")
        else:
            RunHandle.load(records, item.name).delete()
    return removed


def _is_ours(branch: str) -> bool:
    return branch.startswith("go-loop/")


def _worktrees_of(run: Run) -> Iterator[Path]:
    paths = [progress.worktree.path for progress in run.steps.values()]
    paths += [run.root] if run.has_own_worktree else []
    return (Path(path) for path in paths if path and Path(path).is_dir())


def _resume_needs(run: Run, runs: list[Run]) -> str:
    was_stopped = run.holder.driver == "agent" and run.status == "cancelled"
    if run.status == "complete" or was_stopped or not Path(run.root).is_dir():
        return ""
    done_later = set()
    for later in runs:
        if later.started_at > run.started_at and later.plan.target == run.plan.target:
            done_later |= {(step.id, step.title) for step in later.having(*DONE)}
    left = {(step.id, step.title) for step in run.having(*OPEN)}
    return "" if left and left <= done_later else f"it is {run.status}, and can be resumed"


def _other_run_needs(tree: Path, run: Run, runs: list[Run]) -> str:
    """The person may have started a run in an agent's worktree, or a later agent has its name."""
    for other in runs:
        if other is run or str(tree) not in (other.root, other.tree):
            continue
        if other.started_at > run.started_at or _resume_needs(other, runs):
            return f"run {other.id} works in it"
    return ""


def _backup_needs(handle: RunHandle) -> str:
    """A copy is needed unless the same bytes are in the working tree, or in a commit."""
    run = handle.run
    for backup in run.uncommitted.backups:
        tree = tree_of_copy(run, backup)
        for copy in Path(backup.folder).rglob("*"):
            path = copy.relative_to(backup.folder)
            is_file = copy.is_symlink() or copy.is_file()
            if not is_file or _is_elsewhere(tree, path, copy):
                continue
            is_draft = backup.asked_to == "commit" and not is_lost(run, backup, str(path))
            if not is_draft:
                return f"it has the only copy of {path} as it was, in {backup.folder}"
    # The first release kept a changed plan so, and did not list it in the record.
    for copy in handle.folder.glob("backups/prd-*"):
        if not _is_elsewhere(Path(run.root), Path(run.plan.path), copy):
            return f"it has the only copy of the plan as it was, in {copy}"
    return "it has copies of files that were lost" if losses(run) else ""


def _is_elsewhere(root: Path, path: Path, copy: Path) -> bool:
    if digest(copy) == digest(root / path):
        return True
    return root.is_dir() and was_ever_committed(root, path, copy)


def _unlanded(handle: RunHandle, tree: Path) -> str:
    run = handle.run
    here = handle.records.place
    place = locate(tree)
    if place.root != tree.resolve() or not place.git_dir or place.common_dir != here.common_dir:
        return "it is no longer a worktree of this repository"
    if place.root == here.root or (place.git_dir / "locked").exists():
        return "you are in it, or it is locked"
    if (place.git_dir / "modules").exists():
        return "it has submodules, whose commits would go with it"
    if any(tree.glob(".claude/worktrees/*")):
        return "Claude Code has worktrees of its own inside it"
    if not git.is_ancestor(here.root, git.head(tree), "HEAD"):
        return f"its commits are not in {git.branch_of(here.root)}"
    files = []
    for path in dict.fromkeys([*snapshot(tree).dirty, *ignored_entries(tree), *hidden_files(tree)]):
        content = digest(tree / path)
        is_by_checks = run.uncommitted.produced.get(path) in ("", content)
        if not is_by_checks and content != digest(here.root / path):
            files.append(path)
    return f"these are only there: {some(files, 5)}" if files else ""
