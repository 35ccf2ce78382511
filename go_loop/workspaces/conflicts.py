"""Workspaces that exist in several places, and which of their files have been reconciled."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from go_loop.store.files import json_lines, write_atomic
from go_loop.store.home import home
from go_loop.workspaces.folder import FILES, OLDER_FILES, filled, layout_version, text_of
from go_loop.workspaces.places import REPOSITORY, copies, listing, names, resolve, search_order


def find_conflicts(root: Path) -> dict[str, Any]:
    return {
        "search_order": [{"source": word, "path": str(path)} for word, path in search_order(root)],
        "conflicts": [
            {"name": name, "copies": _described(name, root)}
            for name in names(root)
            if unsettled(name, root)
        ],
    }


def destination(name: str, root: Path) -> Path:
    """Where the result goes: the copy that wins, unless that is the team's checked-in copy."""
    winner, found = resolve(name, root), copies(name, root)
    return found[0][1] if (REPOSITORY, winner) in found else winner


def unsettled(name: str, root: Path) -> list[Path]:
    """The files of the other copies that are new or changed since they were last reconciled."""
    winner = destination(name, root)
    settled = _settled(name)
    shadowed = [folder for _, folder in copies(name, root) if folder != winner]
    paths = [folder / file for folder in shadowed for file in filled(folder, *FILES, *OLDER_FILES)]
    return [path for path in paths if _fingerprint(winner, path) not in settled]


def settle(name: str, winner: Path, paths: list[Path]) -> None:
    """Record these files as reconciled.

    They are not removed, since a team or another project may use them.
    """
    settled = {*_settled(name), *(_fingerprint(winner, path) for path in paths)}
    rows = (json.dumps({"version": 1, "fingerprint": each}) + "\n" for each in sorted(settled))
    write_atomic(_record(name), "".join(rows))


def _described(name: str, root: Path) -> list[dict[str, Any]]:
    winner = resolve(name, root)
    return [
        {
            "source": source,
            "path": str(folder),
            "status": "wins" if folder == winner else "shadowed",
            "layout_version": layout_version(folder),
            "files": listing(folder),
        }
        for source, folder in copies(name, root)
    ]


def _record(name: str) -> Path:
    return home() / "reconciled" / f"{name}.jsonl"


def _settled(name: str) -> set[str]:
    data = _record(name).read_bytes() if _record(name).is_file() else b""
    return {str(row.get("fingerprint")) for row in json_lines(data)}


def _fingerprint(winner: Path, path: Path) -> str:
    facts = [os.path.realpath(winner), path.name, text_of(path)]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()
