"""Copies of uncommitted work, in case the agent discards it to get a clean tree."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from go_loop.engine.paths import bookkeeping
from go_loop.engine.run import Backup, Run
from go_loop.engine.text import counted, some
from go_loop.store.files import dated_name
from go_loop.store.records import Records
from go_loop.system.git import ask
from go_loop.system.snapshot import Snapshot, digest

MOST_FILES = 1_000
MOST_BYTES = 20_000_000
_NO_FILE = ("absent", "commit ")  # The digests of a deleted file and of a submodule.


def keep_copies(
    records: Records, run: Run, state: Snapshot, by_agent: Collection[str]
) -> list[str]:
    """Copy the uncommitted files that have no copy yet, and say so.

    Only files that may be the person's are watched for loss.
    """
    if run.root != run.home:  # a background agent's worktree holds nothing of the person's
        return []
    paths = {path for path, content in state.dirty.items() if not content.startswith(_NO_FILE)}
    paths -= bookkeeping(run)
    unwatched = set(by_agent).difference(*(backup.watched for backup in run.uncommitted.backups))
    for old in run.uncommitted.backups:
        same = {path for path in paths if digest(Path(old.folder, path)) == state.dirty[path]}
        old.watched = sorted({*old.lost, *(same - unwatched)})
        paths -= same
    folder = records.folder(run.id) / "backups" / dated_name()
    copied, remarks = _copy(Path(run.root), paths, state.untracked, folder), []
    if copied:
        run.uncommitted.backups.append(Backup(str(folder), state.head, sorted(copied - unwatched)))
        remarks.append(f"Kept a copy of {counted(len(copied), 'uncommitted file')} in {folder}")
    if left_out := sorted(paths - copied):
        remarks.append(f"No copy could be kept of the uncommitted {some(left_out, 5)}.")
    return remarks


def _copy(root: Path, paths: set[str], untracked: set[str], folder: Path) -> set[str]:
    """As many as fit: tracked files first, then the newest. A failure does not stop the run."""
    files: dict[str, os.stat_result] = {}
    for path in paths:
        with suppress(OSError):
            files[path] = (root / path).lstat()
    copied, room = set[str](), MOST_BYTES
    for path in sorted(files, key=lambda path: (path in untracked, -files[path].st_mtime)):
        if len(copied) < MOST_FILES and files[path].st_size <= room:
            with suppress(OSError):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(root / path, folder / path, follow_symlinks=False)
                copied.add(path)
                room -= files[path].st_size
    return copied


def note_losses(run: Run) -> None:
    for backup in run.uncommitted.backups:
        work = (path for path in backup.watched if run.uncommitted.produced.get(path) != "")
        backup.lost = [path for path in work if _is_lost(Path(run.root), backup, path)]


def _is_lost(root: Path, backup: Backup, path: str) -> bool:
    """Whether the file is gone, is back as it was committed, or has under half of the new text."""
    copy, file = Path(backup.folder, path), root / path
    if digest(copy) == digest(file):
        return False
    if not file.is_file():
        return True
    committed = ask(root, "cat-file", "blob", f"{backup.head}:{path}") if backup.head else ""
    before, now = (committed or "").splitlines(), _lines_in(file)
    added = set(_lines_in(copy)) - set(before)
    return now == before or 2 * sum(map(len, added.intersection(now))) < sum(map(len, added))


def _lines_in(file: Path) -> list[str]:
    with suppress(OSError):
        return os.fsdecode(file.read_bytes()).removesuffix("\n").splitlines()
    return []
