"""Finding out which of a run's copies hold something that is now gone."""

import os
import re
from contextlib import suppress
from pathlib import Path

from go_loop.engine.paths import bookkeeping
from go_loop.engine.run import Backup, Run
from go_loop.git.file_history import first_change_since, text_in_commit
from go_loop.git.snapshot import digest


def note_losses(run: Run) -> None:
    for backup in run.uncommitted.backups:
        work = (path for path in backup.watched if run.uncommitted.produced.get(path) != "")
        backup.lost = [path for path in work if is_lost(run, backup, path)]


def tree_of_copy(run: Run, backup: Backup) -> Path:
    """Where the copied files are now. A worker's have landed if its worktree is gone."""
    if backup.tree and os.path.isdir(backup.tree):
        return Path(backup.tree)
    return Path(run.root)


def is_lost(run: Run, backup: Backup, path: str) -> bool:
    tree = tree_of_copy(run, backup)
    copy = Path(backup.folder, path)
    file = tree / path
    if digest(copy) == digest(file):
        return False
    if backup.asked_to == "commit":
        return _was_discarded(run, backup, path)
    if not file.is_file():
        return True
    before = text_in_commit(tree, backup.head, path).splitlines()
    now = _text_in(file).splitlines()
    kept = set(_text_in(copy).splitlines())
    if now == before:
        return True
    if backup.asked_to == "undo":
        return not kept.issubset(now)
    added = kept - set(before)
    return 2 * sum(map(len, added.intersection(now))) < sum(map(len, added))


def _was_discarded(run: Run, backup: Backup, path: str) -> bool:
    """Whether the change is neither in the file nor in the file's next commit.

    Such a file is most often the agent's own draft, so editing it further is no loss.
    """
    tree = tree_of_copy(run, backup)
    copy = Path(backup.folder, path)
    if not os.path.lexists(copy) or not copy.lstat().st_size:
        return False
    before = text_in_commit(tree, backup.head, path)
    next_commit = first_change_since(tree, backup.head, path)
    versions = [_text_in(tree / path), text_in_commit(tree, next_commit, path)]
    changed = [text for text in versions if text and text != before]
    if not before:
        return not changed
    new_words = _words_in(_text_in(copy)) - _words_in(before)
    if path in bookkeeping(run):  # go-loop itself clears a mark that was not earned.
        new_words -= _words_in(" ".join(["x X", *(step.flag.done for step in run.plan.steps)]))
        if not new_words:
            return False
    if not new_words:
        return not changed
    # A few of the words turn up again by chance, when other work replaces the change.
    still_there = new_words & _words_in(" ".join(changed))
    return len(still_there) < len(new_words) / 4


def _text_in(file: Path) -> str:
    """Without its last line break, as git's output is."""
    with suppress(OSError):
        return os.fsdecode(file.read_bytes()).removesuffix("\n")
    return ""


def _words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
