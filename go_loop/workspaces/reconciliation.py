"""Bringing the shadowed copies of a workspace into the one that wins."""

from pathlib import Path
from typing import Any, NamedTuple

from go_loop.store.files import write_atomic
from go_loop.workspaces.blocks import join, merge, missing, split
from go_loop.workspaces.conflicts import destination, settle, unsettled
from go_loop.workspaces.folder import (
    CAP,
    FILES,
    IDENTITY,
    IDLE,
    OLDER_LAYOUT,
    PENDING,
    back_up,
    layout_version,
    lock,
    text_of,
)
from go_loop.workspaces.places import canonical_dir, copies, names, starter_identity

STRATEGIES = ("merge", "newest", "canonical")
_CHOOSE = "or choose one copy with --strategy newest or canonical"


class Resolution(NamedTuple):
    action: str  # keep, copy, merge or refuse
    detail: str
    text: str = ""


def reconcile(root: Path, only: str | None, strategy: str, dry_run: bool) -> list[dict[str, Any]]:
    reports = []
    for name in names(root, only):
        with lock(name):
            if rivals := unsettled(name, root):
                reports.append(_reconcile(name, root, rivals, strategy, dry_run))
    return reports


def _reconcile(
    name: str, root: Path, rivals: list[Path], strategy: str, dry_run: bool
) -> dict[str, Any]:
    winner, folders = destination(name, root), copies(name, root)
    if older := [folder for _, folder in folders if layout_version(folder) == OLDER_LAYOUT]:
        fix = f"Run `go-loop agent migrate --agent {name} --no-dry-run` first."
        plan = {IDENTITY: Resolution("refuse", f"{older[0]} has the older layout. {fix}")}
    else:
        plan = {
            file: _decide(name, winner / file, others, strategy)
            for file in FILES
            if (others := [path for path in rivals if path.name == file])
        }
    refused = [file for file, outcome in plan.items() if outcome.action == "refuse"]
    backup = None
    if not dry_run and len(refused) < len(plan):
        backup = str(back_up(name, folders))
        for file, outcome in plan.items():
            if outcome.text:
                write_atomic(winner / file, outcome.text)
        settle(name, winner, [path for path in rivals if path.name not in refused])
    return {
        "name": name,
        "path": str(winner),
        "files": [
            {"name": file, "action": o.action, "detail": o.detail} for file, o in plan.items()
        ],
        "needs_person": bool(refused),
        "backup": backup,
    }


def _decide(name: str, own: Path, others: list[Path], strategy: str) -> Resolution:
    # The default identity that go-loop wrote never wins over one that a person wrote.
    blank = ("", starter_identity(name).strip())
    oldest_first = sorted(
        (path for path in (*others, own) if text_of(path).strip() not in blank),
        key=lambda path: path.stat().st_mtime_ns,
    )
    texts = {path: text_of(path) for path in oldest_first}
    if len({text.strip() for text in texts.values()}) < 2:
        return _take(own if own in texts else (oldest_first or others)[-1], own)
    if strategy == "merge" or own.name == PENDING:
        return _merge(own.name, texts)
    if strategy == "newest":
        return _take(oldest_first[-1], own)
    canonical = canonical_dir() / name / own.name
    if text_of(canonical).strip() in blank:
        return Resolution("refuse", f"There is no text in {canonical}. Use another --strategy.")
    return _take(canonical, own)


def _take(chosen: Path, own: Path) -> Resolution:
    if text_of(chosen) == text_of(own):
        return Resolution("keep", "It stays as it is.")
    return Resolution("copy", f"From {chosen}.", text_of(chosen))


def _merge(file: str, texts: dict[Path, str]) -> Resolution:
    sources = ", ".join(map(str, texts))
    if file in (IDENTITY, IDLE):
        return Resolution("refuse", f"It is never merged. Make these alike, {_CHOOSE}: {sources}.")
    blocks = [block for text in texts.values() for block in split(text)]
    merged = join(missing(blocks, "")) if file == PENDING else merge(texts.values())
    if lost := missing(blocks, merged):
        return Resolution("refuse", f"A merge would lose {lost[0]!r}. Merge by hand, {_CHOOSE}.")
    if len(merged) > CAP and file != PENDING:
        size = f"{len(merged)} characters, over the cap of {CAP}"
        return Resolution(
            "refuse", f"A merge would have {size}. Shorten them, {_CHOOSE}: {sources}."
        )
    return Resolution("merge", f"From {sources}.", merged)
