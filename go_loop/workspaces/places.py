"""Where a named agent's workspace is, and what is in it."""

import os
import re
from pathlib import Path
from typing import Any

from go_loop.engine.errors import Refusal
from go_loop.store.config import config_files, refuse_unknown
from go_loop.store.files import timestamp, write_atomic
from go_loop.store.home import home
from go_loop.workspaces.blocks import split
from go_loop.workspaces.folder import (
    FILES,
    IDENTITY,
    NOTES,
    OLDER_FILES,
    PENDING,
    filled,
    layout_version,
    lock,
    text_of,
)

REPOSITORY = "repository"
_SLUG = re.compile(r"[a-z0-9][a-z0-9-]{1,39}")


def check_name(name: str) -> str:
    if not _SLUG.fullmatch(name):
        raise Refusal(
            f"{name!r} is not an agent name. Use 2 to 40 lower-case letters, digits and hyphens, "
            "with no hyphen first, such as night-shift."
        )
    return name


def search_order(root: Path) -> list[tuple[str, Path]]:
    """Each folder that may hold workspaces, once, with the word for where it comes from."""
    places = (
        ("environment", _from_environment(root)),
        ("config", _from_config(root)),
        ("home", canonical_dir()),
        (REPOSITORY, root / ".go-loop/agents"),
    )
    return _distinct([(source, path) for source, path in places if path])


def canonical_dir() -> Path:
    return home() / "workspaces"


def copies(name: str, root: Path) -> list[tuple[str, Path]]:
    """The folders of this name that hold something, in search order."""
    check_name(name)
    folders = _distinct([(source, path / name) for source, path in search_order(root)])
    return [(source, path) for source, path in folders if filled(path, *FILES, *OLDER_FILES)]


def resolve(name: str, root: Path) -> Path:
    """The folder that every reader and writer of this workspace uses. It may not exist yet."""
    found = [path for _, path in copies(name, root)]
    lived_in = [path for path in found if filled(path, IDENTITY, NOTES, *OLDER_FILES)]
    return (lived_in or found or [search_order(root)[0][1] / name])[0]


def names(root: Path, only: str | None = None) -> list[str]:
    """The names of all workspaces, or just `only`, which must exist."""
    seen = {entry.name for _, path in search_order(root) for entry in path.glob("*")}
    found = sorted(name for name in seen if _SLUG.fullmatch(name) and copies(name, root))
    if only is None:
        return found
    if check_name(only) not in found:
        fix = f"Use one of: {', '.join(found)}." if found else "Start an agent to make one."
        raise Refusal(f"There is no workspace named {only}. {fix}")
    return [only]


def ensure(name: str, root: Path) -> Path:
    with lock(check_name(name)):
        folder = resolve(name, root)
        # Added files would dirty a team's copy, or make an older layout pass for the current one.
        if not copies(name, root):
            for file, text in ((IDENTITY, starter_identity(name)), (NOTES, "")):
                if not (folder / file).exists():
                    write_atomic(folder / file, text)
    return folder


def starter_identity(name: str) -> str:
    return f"# {name}\n\nYou are {name}, a coding agent that works in small, verified steps.\n"


def describe(name: str, root: Path) -> dict[str, Any]:
    folder = resolve(name, root)
    return {
        "path": str(folder),
        "layout_version": layout_version(folder),
        "files": [file["name"] for file in listing(folder)],
        "pending_notes": len(split(text_of(folder / PENDING))),
    }


def listing(folder: Path) -> list[dict[str, Any]]:
    paths = [folder / file for file in (*FILES, *OLDER_FILES)]
    return [
        {"name": path.name, "size": stat.st_size, "modified": timestamp(stat.st_mtime)}
        for path in paths
        if path.is_file() and (stat := path.stat())
    ]


def _from_environment(root: Path) -> Path | None:
    chosen = os.environ.get("GO_LOOP_AGENTS_DIR")
    return root / os.path.expanduser(chosen) if chosen else None


def _from_config(root: Path) -> Path | None:
    for path, settings in reversed(config_files(root)):
        table = settings.get("agents", {})
        if not isinstance(table, dict) or not isinstance(table.get("dir", ""), str):
            raise Refusal(f'{path}: write the folder of workspaces as dir = "PATH" under [agents].')
        refuse_unknown(table, ["dir"], "[agents] setting", path)
        if table.get("dir"):
            base = root if path.parent == root / ".claude" else path.parent
            return base / os.path.expanduser(str(table["dir"]))
    return None


def _distinct(places: list[tuple[str, Path]]) -> list[tuple[str, Path]]:
    first: dict[str, tuple[str, Path]] = {}
    for source, path in places:
        first.setdefault(os.path.realpath(path), (source, path))
    return list(first.values())
