"""What a clone's history shows for the stories that are marked as done."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from go_loop.engine.attribution import namer
from go_loop.engine.masking import MASK, reads_as
from go_loop.engine.paths import bookkeeping, log_path
from go_loop.engine.run import Run
from go_loop.git.repository import brought_by, commits_with_work, history, touches
from go_loop.store import progress_log


def evidence(run: Run) -> Iterator[dict[str, Any]]:
    log, names = Path(log_path(run)), namer(run.plan)
    commits = history(Path(run.root))
    work = commits_with_work(Path(run.root), bookkeeping(run))
    named = {story: c.sha for c in reversed(commits) if c.sha in work for story in names(c.message)}
    # A squash keeps the old subjects as lines of its message.
    lines = {line.lstrip("* "): c.sha for c in commits for line in c.message.splitlines()}
    last = {str(row["story_id"]): row for row in progress_log.rows(log) if "run_id" in row}
    inherited = progress_log.inherited(log)
    gone = {
        id: row for id, row in last.items() if row.get("commit") and str(row["commit"]) not in work
    }
    squashed = cache(partial(_squashed, Path(run.root), log, gone))  # slow, and seldom needed
    for step in run.having("inherited"):
        row = last.get(step.id, {})
        logged, status = str(row.get("commit") or ""), row.get("status")
        found = _with_subject(lines, str(row.get("subject"))) if logged else None
        # Every plan with no boxes has a story #1, so a commit that names one shows nothing.
        if not step.has_no_mark:
            found = found or named.get(step.id)
        if not found and step.id in gone:
            found = squashed().get(step.id)
        if logged in work:
            verdict, found = "verified", logged
        elif found:
            verdict = "rebased" if logged else "verified"
        elif status in ("PASSED", "ACCEPTED") and not logged:
            verdict = "waived" if status == "PASSED" else "accepted"
        elif not logged and (step.id in inherited or step.has_no_mark or not last):
            verdict = "inherited"
        else:
            verdict = "missing"
        story = {"id": step.id, "title": step.title, "verdict": verdict, "commit": found}
        yield story | {"evidence": _marks_in(row) if verdict != "missing" else []}


def _with_subject(commits_by_line: dict[str, str], subject: str) -> str | None:
    if subject in commits_by_line or MASK not in subject:
        return commits_by_line.get(subject)
    if not subject.replace(MASK, "").strip():  # It would stand for any commit.
        return None
    return next((sha for line, sha in commits_by_line.items() if reads_as(subject, line)), None)


def _marks_in(row: dict[str, Any]) -> list[str]:
    marks = row.get("evidence") if row.get("status") == "PASSED" else None
    return [mark for mark in ("proven", "reviewed") if isinstance(marks, list) and mark in marks]


def _squashed(root: Path, log: Path, rows: dict[str, dict[str, Any]]) -> dict[str, str]:
    """A squash is a commit that brought a story's row in the log along with that story's files."""
    bringers = {id: brought_by(root, str(row["commit"]), log) for id, row in rows.items()}
    files = {id: [str(name) for name in row.get("files") or []] for id, row in rows.items()}
    squashes = {sha for id, sha in bringers.items() if touches(root, sha, files[id])}
    return {id: sha for id, sha in bringers.items() if sha in squashes}
