"""A run in a worktree of its own, so that the person can go on working."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from shlex import quote

from go_loop.backends.profile import CUSTOM
from go_loop.checkouts import worktrees
from go_loop.engine.errors import Refusal
from go_loop.engine.paths import target_at_home
from go_loop.engine.plan import Plan
from go_loop.engine.run import Holder, Run
from go_loop.engine.text import some
from go_loop.git.repository import has_branch, head, is_ancestor
from go_loop.git.snapshot import snapshot
from go_loop.headless.launch import launch, vet
from go_loop.options.request import Request
from go_loop.plans.prd.reader import slug
from go_loop.runs import lookup
from go_loop.runs.handle import RunHandle
from go_loop.runs.lifecycle.outlining import draft_with_no_doubts
from go_loop.runs.plan.persons_file import lacks_the_marks
from go_loop.store.home import home
from go_loop.store.place import locate, real_path
from go_loop.store.records import Records
from go_loop.system.shell import Shell


def launch_in_worktree(records: Records, request: Request, holder: Holder) -> RunHandle:
    """Start what `run --worktree` asks for."""
    if not records.place.git_dir:
        raise Refusal("--worktree needs a git repository. Run `git init`, or leave it out.")
    vet(request)
    preview, _ = draft_with_no_doubts(records, request, holder)
    name = slug(preview.plan.name if preview.plan.path else preview.plan.title, "task")
    with own_worktree(request, preview, name, "leave out --worktree"):
        request.remarks.insert(0, f"It works in {request.folder}, and leaves your files alone.")
        in_worktree = Records(locate(request.folder), records.listener)
        return launch(in_worktree, request, holder)


def continued_in_worktree(records: Records, request: Request) -> RunHandle | None:
    """The run that has begun the same work in a worktree. A new one would pay for it again."""
    for run in lookup.runs_here(records):
        if not run.has_own_worktree or not os.path.isdir(run.root):
            continue
        if request.target != target_at_home(run):
            continue
        if run.running:
            raise Refusal(f"Run {run.id} is at it already. Watch it: go-loop tail {run.id}")
        if run.status != "complete":
            request.remarks.append(
                f"This goes on in {run.root}. To start anew instead, first remove that worktree."
            )
            return RunHandle(records, run)
        if not is_ancestor(Path(run.home), head(Path(run.root)), "HEAD"):
            raise Refusal(
                f"Run {run.id} has done this, and you have not merged its work. Merge it, or "
                f"to start anew: git worktree remove {quote(run.root)}"
            )
        if lacks_the_marks(run):
            raise Refusal(
                f"Run {run.id} has done this, but your file lacks its marks. Take them from "
                f"{run.plan.path}, or to start anew: git worktree remove {quote(run.root)}"
            )
        return None
    return None


@contextmanager
def own_worktree(request: Request, preview: Run, name: str, way_without: str) -> Iterator[str]:
    """Point the request at a new worktree, and yield its branch. Start the run in this block.

    `preview` is the run as it would be in the person's tree. If the start fails, the worktree goes.
    """
    root = request.home
    if not head(root):
        raise Refusal(f"A worktree needs a commit to start from. Make one, or {way_without}.")
    tree, branch = _free_place(root, name)
    worktrees.add(root, tree, branch)
    tree = real_path(tree)
    try:
        _move_request(request, preview, tree)
        shell = Shell(home() / "agents" / "setup-logs", preview.settings.verify_timeout)
        worktrees.set_up(request.folder, preview.settings.setup, shell)
        yield branch
    except BaseException:
        worktrees.remove(root, tree, branch)
        raise


def _free_place(root: Path, name: str) -> tuple[Path, str]:
    numbers = count(2)
    label = name
    while True:
        tree = home() / "worktrees" / root.name / label
        branch = f"go-loop/{label}"
        if not tree.exists() and not has_branch(root, branch):
            return tree, branch
        label = f"{name}-{next(numbers)}"


def _move_request(request: Request, preview: Run, tree: Path) -> None:
    root = request.home
    plan = preview.plan
    paths = (plan.path, plan.spec, plan.log, *plan.documents)
    copies = {
        path: worktrees.copy_in(root, tree, Path(path)) for path in paths if os.path.isfile(path)
    }
    if plan.path:
        request.target = str(copies[plan.path])
    if preview.settings.profile.startswith(CUSTOM):
        request.named["profile"] = f"{CUSTOM}{vet(request)}"
    request.folder = tree / request.folder.relative_to(root)
    request.named["no_branch"] = True
    request.remarks += _on_uncommitted_files(root, plan, set(copies))


def _on_uncommitted_files(root: Path, plan: Plan, copied: set[str]) -> list[str]:
    remarks = []
    left_behind = []
    for path in snapshot(root).dirty:
        if str(root / path) not in copied:
            left_behind.append(path)
        elif str(root / path) == plan.path and plan.has_stories:
            remarks.append(f"{path} is not committed, so only the worktree's copy gets marked.")
    if left_behind:
        remarks.append(f"The worktree starts from your last commit, without: {some(left_behind)}.")
    return remarks
