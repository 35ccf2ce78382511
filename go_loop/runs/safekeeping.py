"""Copies of the person's uncommitted work, which an agent in want of a clean tree may discard."""

import os
import shutil
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from go_loop.checks.leftovers import OUTPUT
from go_loop.checks.snapshot import Snapshot, digest, matches
from go_loop.engine.paths import bookkeeping
from go_loop.engine.run import Run
from go_loop.engine.text import some
from go_loop.store.files import dated_name
from go_loop.store.records import Records

MOST_FILES = 1_000
MOST_BYTES = 20_000_000


def keep_copies(records: Records, run: Run, state: Snapshot, not_theirs: Collection[str]) -> None:
    if run.root != run.home:  # a background agent's worktree holds nothing of the person's
        return
    root, folder = Path(run.root), records.folder(run.id) / "backups" / dated_name()
    output = {path for path in state.untracked if matches(path, OUTPUT)}
    paths = state.dirty.keys() - {*not_theirs, *output, *bookkeeping(run)}
    sizes = {path: size for path in paths if (size := _size_if_plain(root / path))}
    room, left_out = MOST_BYTES, []
    for count, path in enumerate(sorted(sizes, key=lambda p: (p in state.untracked, sizes[p]))):
        if count < MOST_FILES and sizes[path] <= room and _copied(root / path, folder / path):
            run.copies[str(folder / path)] = path
            room -= sizes[path]
        else:
            left_out.append(path)
    if left_out:
        run.tell("remark", f"No copy could be kept of your uncommitted {some(left_out, 5)}.")


def _size_if_plain(file: Path) -> int:
    with suppress(OSError):
        status = file.lstat()
        return status.st_size if stat.S_ISREG(status.st_mode) else 0
    return 0


def _copied(file: Path, copy: Path) -> bool:
    with suppress(OSError):  # a precaution that fails is no reason to refuse the run
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
        return True
    return False


def renew_copies(records: Records, run: Run, state: Snapshot) -> None:
    """What changed since the run ended is the person's doing: their new work, and no loss."""
    as_left = {path for path, was in run.left_dirty.items() if state.dirty.get(path) == was}
    run.copies = {c: path for c, path in run.copies.items() if path in as_left or c in run.lost}
    keep_copies(records, run, state, as_left)


def lost(run: Run) -> list[str]:
    """The copies of which no change is left in the tree."""
    return [
        copy
        for copy, path in run.copies.items()
        if path not in run.produced
        and not matches(path, run.settings.ignore_dirty)
        and _is_undone(run, Path(copy), path)
    ]


def _is_undone(run: Run, copy: Path, path: str) -> bool:
    file = Path(run.root, path)
    if digest(copy) in ("absent", digest(file)):
        return False
    from go_loop.checks.repository import ask

    committed = ask(Path(run.root), "cat-file", "blob", f"{run.base}:{path}") if run.base else ""
    before, theirs, now = _lines(committed or ""), _lines_in(copy), _lines_in(file)
    if added := theirs - before:
        return added.isdisjoint(now)
    return theirs != before and before - theirs <= now


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines()} - {""}


def _lines_in(file: Path) -> set[str]:
    try:
        return _lines(os.fsdecode(file.read_bytes()))
    except OSError:
        return set()
