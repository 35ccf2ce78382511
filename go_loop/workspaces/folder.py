"""The files of one workspace folder: reading, locking and backing them up."""

import os
import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from go_loop.store.encoding import read_text
from go_loop.store.files import locked, timestamp
from go_loop.store.home import home

IDENTITY, USER, IDLE, NOTES, PENDING = "IDENTITY.md", "USER.md", "IDLE.md", "NOTES.md", "PENDING.md"
FILES = (IDENTITY, USER, IDLE, NOTES, PENDING)
# Each file of the older layout, and the file that takes over its text. None goes to the notes,
# which have a cap and which a model may rewrite.
OLDER_FILES = {
    "PERSONA.md": IDENTITY,
    "BEHAVIORS.md": IDENTITY,
    "SKILLS.md": IDENTITY,
    "PROFILE.md": USER,
}
OLDER_LAYOUT, CURRENT_LAYOUT = 1, 2
CAP = 16_000  # characters


def filled(folder: Path, *files: str) -> list[str]:
    """Those of the files that hold more than white space."""
    return [file for file in files if text_of(folder / file).strip()]


def layout_version(folder: Path) -> int:
    older = filled(folder, *OLDER_FILES) and not filled(folder, IDENTITY)
    return OLDER_LAYOUT if older else CURRENT_LAYOUT


def text_of(path: Path) -> str:
    """The text with plain line feeds, or nothing where there is no file."""
    return read_text(path).replace("\r\n", "\n").replace("\r", "\n") if path.is_file() else ""


def lock(name: str) -> AbstractContextManager[bool]:
    # Locks and backups stay out of the folder, which may be in someone's repository.
    return locked(home() / "locks" / f"workspace-{name}.lock")


def back_up(name: str, folders: Iterable[tuple[str, Path]]) -> Path:
    """Copy each folder's files, byte for byte, to a new backup under the folder's label."""
    moment = timestamp().replace(":", "").replace("-", "")
    backup = home() / "backups" / name / f"{moment}-{os.urandom(3).hex()}"
    for label, folder in folders:
        (backup / label).mkdir(parents=True)
        for file in (*FILES, *OLDER_FILES):
            if (folder / file).is_file():
                shutil.copy2(folder / file, backup / label / file)
    return backup
