"""Copies of what may be the person's work, in case the agent discards it."""

import os
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from go_loop.engine.messages import without_copy
from go_loop.engine.paths import bookkeeping
from go_loop.engine.run import Backup
from go_loop.engine.text import counted, some
from go_loop.engine.verdict import Gap
from go_loop.git.snapshot import Snapshot, digest
from go_loop.runs.handle import RunHandle
from go_loop.store.files import dated_name

MOST_FILES = 1_000
MOST_BYTES = 20_000_000
_NO_FILE = ("absent", "commit ")  # The digests of a deleted file and of a submodule.


def keep_copies(handle: RunHandle, state: Snapshot, by_agent: Collection[str]) -> list[str]:
    """Copy the uncommitted files that have no copy yet, and say so.

    Only files that may be the person's are watched for loss.
    """
    run = handle.run
    if run.has_own_worktree:  # A run's own worktree holds nothing of the person's.
        return []
    paths = {path for path, content in state.dirty.items() if not content.startswith(_NO_FILE)}
    paths -= bookkeeping(run)
    unwatched = set(by_agent).difference(*(backup.watched for backup in run.uncommitted.backups))
    for old in run.uncommitted.backups:
        if old.tree:
            if old.asked_to == "undo":  # What is still there at a resume may now be adopted.
                old.watched = old.lost
            continue
        same = {path for path in paths if digest(Path(old.folder, path)) == state.dirty[path]}
        old.watched = sorted({*old.lost, *(same - unwatched)})
        paths -= same
    folder = handle.folder / "backups" / dated_name()
    copied = _copy(Path(run.root), paths, state.untracked, folder)
    remarks = []
    if copied:
        run.uncommitted.backups.append(Backup(str(folder), state.head, sorted(copied - unwatched)))
        remarks.append(f"Kept a copy of {counted(len(copied), 'uncommitted file')} in {folder}")
    left_out = sorted(paths - copied)
    if left_out:
        remarks.append(f"No copy could be kept of the uncommitted {some(left_out, 5)}.")
    return remarks


def copy_before_asking(
    handle: RunHandle,
    gaps: Sequence[Gap],
    asked_to: Literal["commit", "undo"],
    tree: Path,
    head: str,
) -> list[Gap]:
    """Copy the files of these gaps, and return the gaps as the agent may be told them.

    Call it with no lock held.
    """
    run = handle.run
    paths = {path for gap in gaps for path in gap.files if os.path.lexists(tree / path)}
    if not paths:
        return list(gaps)
    other_tree = "" if str(tree) == run.root else str(tree)
    for old in handle.peek().uncommitted.backups:
        if old.tree == other_tree and asked_to in ("commit", old.asked_to):
            for path in paths.intersection(old.watched):
                if digest(Path(old.folder, path)) == digest(tree / path):
                    paths.remove(path)
    folder = handle.folder / "backups" / dated_name()
    copied = _copy(tree, paths, set(), folder)
    if copied:
        backup = Backup(str(folder), head, sorted(copied), asked_to=asked_to, tree=other_tree)
        with handle.edit() as stored:
            stored.uncommitted.backups.append(backup)
        if asked_to == "undo":
            handle.remark(f"Kept a copy of the changed {some(backup.watched, 5)} in {folder}")
    return [_as_told(gap, paths - copied) for gap in gaps]


def _as_told(gap: Gap, uncopied: set[str]) -> Gap:
    paths = sorted(uncopied.intersection(gap.files))
    if paths:
        return gap._replace(text=without_copy(gap, paths))
    return gap


def _copy(root: Path, paths: set[str], untracked: set[str], folder: Path) -> set[str]:
    """As many as fit: tracked files first, then the newest. A failure does not stop the run."""
    files: dict[str, os.stat_result] = {}
    for path in paths:
        with suppress(OSError):
            files[path] = (root / path).lstat()
    copied = set[str]()
    room = MOST_BYTES
    for path in sorted(files, key=lambda path: (path in untracked, -files[path].st_mtime)):
        if len(copied) < MOST_FILES and files[path].st_size <= room:
            with suppress(OSError):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(root / path, folder / path, follow_symlinks=False)
                copied.add(path)
                room -= files[path].st_size
    return copied
