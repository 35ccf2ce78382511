"""Taking up a plan of stories at the start of a run."""

from dataclasses import asdict
from pathlib import Path

from go_loop.engine.errors import NothingToDo, Refusal
from go_loop.engine.order import remaining
from go_loop.engine.paths import log_path
from go_loop.engine.progress import Reopened
from go_loop.engine.reading import may_be_undone, outline_in_words, said_done
from go_loop.engine.run import Run
from go_loop.engine.text import some
from go_loop.git.repository import branch_tips
from go_loop.runs.handle import RunHandle
from go_loop.runs.plan.earlier_run import follow_on
from go_loop.runs.plan.plan_file import keep_original
from go_loop.store import progress_log

_ALL_SAID_DONE = (
    "A model takes every story as done, which is no evidence. If work is left, say so in the plan, "
    "or choose a --unit."
)


def open_stories(handle: RunHandle) -> list[str]:
    run = handle.run
    remarks = follow_on(handle)
    if not remaining(run):
        remarks += [*outline_in_words(run.plan), *may_be_undone(run)]
        if len(said_done(run)) == len(run.plan.steps):
            raise Refusal("\n".join([_ALL_SAID_DONE, *remarks]))
        which = f"story {run.settings.story} is" if run.settings.story else "every story is"
        nothing = f"Nothing to do: {which} marked as done or set aside."
        if run.plan.origin and not run.settings.story:
            nothing = (
                f"Nothing to do: all of {run.plan.origin.name} is done, answered or set aside. "
                "`go-loop report` says what is left for you."
            )
        raise NothingToDo("\n".join([nothing, *remarks]))
    keep_original(handle)
    Path(log_path(run)).parent.mkdir(parents=True, exist_ok=True)
    run.log_inherited()
    if run.plan.outline:
        run.log_rows.append({"outline": asdict(run.plan.outline)})
    _recall_reopened(run)
    run.older_commits = branch_tips(Path(run.root))
    if run.plan.left_out:
        lines = some([str(box.line) for box in run.plan.left_out], 8)
        remarks.append(f"The boxes on these lines are left out: {lines}. `go-loop plan` says why.")
    return remarks


def _recall_reopened(run: Run) -> None:
    for row in progress_log.rows(Path(log_path(run))):
        progress = run.steps.get(str(row["story_id"]))
        if not progress:
            continue
        if row.get("status") == "REOPENED":
            progress.reopened = Reopened(str(row.get("notes")))
        elif row.get("status") in ("PASSED", "ACCEPTED"):
            progress.reopened = None
