"""Where a plan's log is, and what it says of the stories that have no mark."""

import os
import zlib
from collections import defaultdict
from pathlib import Path

from go_loop.engine.added import added_stories
from go_loop.engine.answers import ANSWERED
from go_loop.engine.errors import Interrupted
from go_loop.engine.masking import reads_as
from go_loop.engine.paths import log_path
from go_loop.engine.plan import Plan
from go_loop.engine.progress import Progress
from go_loop.engine.run import Run
from go_loop.engine.statuses import StepStatus
from go_loop.git.repository import SUBJECT_HINT, GitFailed, commit_alone
from go_loop.git.revisions import is_committed
from go_loop.git.spelling import spelled_as_in_git
from go_loop.plans.source import Reading
from go_loop.runs.handle import RunHandle
from go_loop.runs.plan import audit
from go_loop.store import progress_log
from go_loop.store.home import home
from go_loop.store.place import Place, real_path
from go_loop.system.stopping import was_signalled


def with_log(reading: Reading, place: Place) -> Reading:
    """Give a Markdown or YAML plan its own log, which says whether a story with no box is done."""
    plan = reading.plan
    if not plan.format:
        return reading
    plan.log = _log_for(plan, place)
    rows_by_id = defaultdict(list)
    for row in progress_log.rows(Path(plan.log)):
        rows_by_id[str(row["story_id"])].append(row)
    for step in plan.steps:
        # The title counts too, since "Step 2" is something else once the plan has been rewritten.
        rows = [row for row in rows_by_id[step.id] if reads_as(str(row.get("title")), step.title)]
        if step.has_no_mark and rows:
            reading.done.discard(step.id)
            if rows[-1].get("status") in ("PASSED", "ACCEPTED"):
                reading.done.add(step.id)
            elif rows[-1].get("status") == ANSWERED:
                reading.skipped.add(step.id)
    return reading


def recall_added_stories(run: Run) -> None:
    """Give a new run the stories that were added to earlier runs of its plan."""
    statuses: dict[str, StepStatus] = {
        "PASSED": "inherited",
        "ACCEPTED": "inherited",
        "SKIPPED": "skipped",
    }
    for step, status in added_stories(run.plan, progress_log.rows(Path(log_path(run)))):
        run.plan.steps.append(step)
        run.steps[step.id] = Progress(statuses.get(status, "pending"))


def name_files_as_git_does(run: Run) -> None:
    """Otherwise a change to the log would count as work, if it is a link or in another case."""
    log = str(spelled_as_in_git(real_path(log_path(run))))
    if log != log_path(run):
        run.plan.log = log
    if run.plan.spec:  # It may be a link, since it is only read.
        spec = Path(run.plan.spec)
        run.plan.spec = str(spelled_as_in_git(real_path(spec.parent) / spec.name))


def log_beside(plan_path: str) -> str:
    return f"{plan_path}.progress.txt"


def _log_for(plan: Plan, place: Place) -> str:
    if Path(plan.path).is_relative_to(place.root):
        return log_beside(plan.path)
    # A plan outside the repository may be run in several, and its folder is not ours to write to.
    pair = zlib.crc32(os.fsencode(f"{place.store}\0{plan.path}"))
    return str(home() / "plan-logs" / f"{plan.name}-{pair:08x}.progress.txt")


def reopen_lost_stories(run: Run) -> list[str]:
    """Reopen stories that the log calls done, but whose commit is gone, as after a reset."""
    unmarked = {step.id for step in run.having("inherited") if step.has_no_mark}
    if not unmarked:
        return []
    remarks = []
    for story in list(audit.evidence(run)):
        step_id = story["id"]
        if step_id in unmarked and story["verdict"] == "missing":
            run.steps[step_id] = Progress()
            remarks.append(f"Story {step_id} passed before, but its commit is not in this history.")
    return remarks


def commit_log(handle: RunHandle) -> None:
    run = handle.run
    subject = run.settings.commit_subject or "chore: update the progress log"
    try:
        if _lacks_its_spec(run):
            spec_subject = run.settings.commit_subject or "docs: add the plan's spec"
            commit_alone(Path(run.root), Path(run.plan.spec), spec_subject, was_signalled)
        # The plan in a run's own worktree is no draft of the person's, so its marks are committed.
        if run.has_own_worktree and is_committed(Path(run.root), Path(run.plan.path)):
            plan_subject = run.settings.commit_subject or "chore: update the plan"
            commit_alone(Path(run.root), Path(run.plan.path), plan_subject, was_signalled)
        commit_alone(Path(run.root), Path(log_path(run)), subject, was_signalled)
    except (GitFailed, Interrupted) as failure:
        handle.remark(f"The log is not committed; commit it yourself. {failure}\n{SUBJECT_HINT}")


def _lacks_its_spec(run: Run) -> bool:
    """Whether the branch has a plan that points to a spec beside it, which no commit has."""
    root = Path(run.root)
    plan = Path(run.plan.path)
    spec = Path(run.plan.spec)
    if not run.plan.spec or spec.parent != plan.parent or spec.suffix != ".md":
        return False
    return is_committed(root, plan) and not is_committed(root, spec)


def last_unit(log: str) -> str:
    units = (row.get("unit") for row in reversed(progress_log.rows(Path(log))))
    return next((unit for unit in units if isinstance(unit, str)), "")
