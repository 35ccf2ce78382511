"""The secrets of a run: those at hand, and the fingerprints of those that it had earlier.

A report may be made from another shell, or after a `.env` file has changed.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

from go_loop.engine.masking import Fingerprint, Secrets, fingerprint
from go_loop.engine.paths import tree_of
from go_loop.engine.run import Run
from go_loop.store import secret_values
from go_loop.store.files import append_line, json_lines

FINGERPRINTS = "fingerprints.jsonl"


def values_around(*trees: str) -> set[str]:
    values = secret_values.in_environment()
    for tree in set(trees):
        values |= secret_values.in_env_files(Path(tree))
    return values


def secrets_of(run: Run, folder: Path, around: set[str] | None = None) -> Secrets:
    """`folder` is the run's own. Give `around` to search the trees only once for many runs."""
    if around is None:
        at_work = [tree_of(run, step) for step in run.having("active")]
        around = values_around(run.home, run.root, run.tree, *at_work)
    values = around | secret_values.in_commands(_commands(run))
    at_hand = {fingerprint(value, run.id) for value in values}
    return Secrets(frozenset(values), frozenset(_remembered(folder) - at_hand), run.id)


def remember(secrets: Secrets, folder: Path) -> None:
    path = folder / FINGERPRINTS
    folder.mkdir(parents=True, exist_ok=True)
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    at_hand = {fingerprint(value, secrets.salt) for value in secrets.values}
    if new := at_hand - _remembered(folder):
        append_line(path, "\n".join(json.dumps(each._asdict()) for each in new))


def _remembered(folder: Path) -> set[Fingerprint]:
    found = set()
    with suppress(FileNotFoundError):
        for row in json_lines((folder / FINGERPRINTS).read_bytes()):
            match row:
                case {"length": int(length), "hint": int(hint), "digest": str(digest)}:
                    found.add(Fingerprint(length, hint, digest))
    return found


def _commands(run: Run) -> set[str]:
    settings = run.settings
    return {
        *run.suite.commands,
        *run.other_checks,
        *run.plan.verify,
        *(criterion.url for criterion in run.plan.criteria),
        *settings.verify,
        *settings.setup,
        settings.agent_cmd,
        settings.review_cmd,
    }
