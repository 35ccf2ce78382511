"""What a clone's history shows for the stories that are marked as done."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from go_loop.engine.attribution import namer
from go_loop.engine.masking import MASK, reads_as
from go_loop.engine.paths import bookkeeping, log_path
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.statuses import StepStatus
from go_loop.git.repository import brought_by, commits_with_work, history, touches
from go_loop.store import progress_log


class _History:
    """The commits of a clone, and the last row that the plan's log has for each story."""

    def __init__(self, run: Run) -> None:
        self.root = Path(run.root)
        self.log = Path(log_path(run))
        self.work = commits_with_work(self.root, bookkeeping(run))
        self.inherited = progress_log.inherited(self.log)
        self.rows: dict[str, dict[str, Any]] = {}
        # A Markdown story that was reworded while under way is logged under its first id.
        by_title = {step.title: step.id for step in run.plan.steps}
        for row in progress_log.rows(self.log):
            step_id = str(row["story_id"])
            if step_id not in run.steps:
                step_id = by_title.get(str(row.get("title")), step_id)
            if "run_id" in row:
                self.rows[step_id] = row
        commits = history(self.root)
        self.by_line: dict[str, str] = {}  # A squash keeps old subjects as lines of its message.
        for commit in commits:
            for line in commit.message.splitlines():
                self.by_line[line.lstrip("* ")] = commit.sha
        names = namer(run.plan)
        self.by_story: dict[str, str] = {}
        for commit in reversed(commits):
            if commit.sha in self.work:
                self.by_story |= dict.fromkeys(names(commit.message), commit.sha)

    @cached_property
    def squashes(self) -> dict[str, str]:
        """A squash brought a story's row in the log along with that story's files.

        Looking for them is slow, and seldom needed.
        """
        bringers = {}
        squashes = set()
        for step_id, row in self.rows.items():
            if row.get("commit") and str(row["commit"]) not in self.work:
                sha = brought_by(self.root, str(row["commit"]), self.log)
                bringers[step_id] = sha
                if touches(self.root, sha, [str(name) for name in row.get("files") or []]):
                    squashes.add(sha)
        return {step_id: sha for step_id, sha in bringers.items() if sha in squashes}

    def verdict_on(self, step: Step) -> tuple[str, str | None]:
        """The verdict, and the commit that it rests on."""
        row = self.rows.get(step.id, {})
        logged = str(row.get("commit") or "")
        if logged in self.work:
            return "verified", logged
        # Every plan with no boxes has a story #1, so a commit that names one shows nothing.
        named = None if step.has_no_mark else self.by_story.get(step.id)
        if logged:
            found = _with_subject(self.by_line, str(row.get("subject")))
            found = found or named or self.squashes.get(step.id)
            return ("rebased" if found else "missing"), found
        if named:
            return "verified", named
        if row.get("status") == "PASSED":
            return "waived", None
        if row.get("status") == "ACCEPTED":
            return "accepted", None
        if step.id in self.inherited or step.has_no_mark or not self.rows:
            return "inherited", None
        return "missing", None


def evidence(run: Run, statuses: Sequence[StepStatus] = ("inherited",)) -> Iterator[dict[str, Any]]:
    past = _History(run)
    for step in run.having(*statuses):
        verdict, commit = past.verdict_on(step)
        row = past.rows.get(step.id, {})
        yield {
            "id": step.id,
            "title": step.title,
            "verdict": verdict,
            "commit": commit,
            "evidence": _labels_in(row) if verdict != "missing" else [],
        }


def _with_subject(commits_by_line: dict[str, str], subject: str) -> str | None:
    if subject in commits_by_line or MASK not in subject:
        return commits_by_line.get(subject)
    if not subject.replace(MASK, "").strip():  # It would stand for any commit.
        return None
    return next((sha for line, sha in commits_by_line.items() if reads_as(subject, line)), None)


def _labels_in(row: dict[str, Any]) -> list[str]:
    labels = row.get("evidence") if row.get("status") == "PASSED" else None
    return [str(label) for label in labels] if isinstance(labels, list) else []
