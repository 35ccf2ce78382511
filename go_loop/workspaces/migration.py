"""Turning a folder in the older layout into one in the current layout."""

from pathlib import Path
from typing import Any

from go_loop.store.files import write_atomic
from go_loop.workspaces.blocks import append
from go_loop.workspaces.folder import (
    IDENTITY,
    OLDER_FILES,
    OLDER_LAYOUT,
    USER,
    back_up,
    filled,
    layout_version,
    lock,
    text_of,
)
from go_loop.workspaces.places import copies, names, starter_identity


def migrate(root: Path, only: str | None, dry_run: bool) -> list[dict[str, Any]]:
    """Migrate every older folder, shadowed ones too, and report on each."""
    reports = []
    for name in names(root, only):
        with lock(name):
            for source, folder in copies(name, root):
                if layout_version(folder) != OLDER_LAYOUT:
                    continue
                moves = {file: OLDER_FILES[file] for file in filled(folder, *OLDER_FILES)}
                backup = None if dry_run else str(back_up(name, [(source, folder)]))
                if not dry_run:
                    _move(name, folder, moves)
                reports.append(
                    {"name": name, "path": str(folder), "moves": moves, "backup": backup}
                )
    return reports


def _move(name: str, folder: Path, moves: dict[str, str]) -> None:
    # The identity shows the new layout, so it comes last: a migration cut short can be repeated.
    for target in (USER, IDENTITY):
        text = text_of(folder / target)
        for file in (file for file in moves if moves[file] == target):
            body = text_of(folder / file).strip("\n")
            if (section := f"<!-- From {file} -->\n\n{body}") not in text:
                text = append(text, section)
        if text.strip():
            write_atomic(folder / target, text)
        elif target == IDENTITY:
            write_atomic(folder / target, starter_identity(name))
    for file in OLDER_FILES:
        (folder / file).unlink(missing_ok=True)
