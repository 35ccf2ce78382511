"""What the person can do to a run from outside it."""

import time
from pathlib import Path
from typing import Literal

from go_loop.engine import events
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Run
from go_loop.engine.statuses import OPEN, RunStatus
from go_loop.engine.summaries import summary
from go_loop.engine.transitions import end, overrule, reopen_story
from go_loop.git.repository import branch_of, head, is_ancestor
from go_loop.runs import lookup
from go_loop.runs.lifecycle.finish import finish
from go_loop.runs.lifecycle.takeover import note_crash
from go_loop.runs.plan import plan_file
from go_loop.runs.transaction import edit, set_aside
from go_loop.store import end_notice
from go_loop.store.place import run_id_in
from go_loop.store.records import Records
from go_loop.system.processes import end_tagged


def halt(records: Records, target: Run, status: RunStatus, turn_is_over: bool = False) -> Run:
    """Cancel or pause a run, whoever drives it."""
    with edit(records, target.id) as run:
        note_crash(run)
        if lookup.is_abandoned(run):
            run.budget.clock = 0
        elif run.running and run.holder.driver == "session" and not turn_is_over:
            end_notice.leave(run)
        end(run, status, "", time.time())
        if run.status == "paused" and status == "cancelled":
            run.move_to(status)
            run.events.append(events.ended(status, ""))
    # Stop the agent and the checks first, so that nothing can set a mark afterwards.
    end_tagged(run.process_mark)
    return finish(records, run.id)


def halt_here(records: Records, status: RunStatus, idle_session: str = "") -> str:
    """Cancel or pause this working tree's loop, and say what happened."""
    run, path = lookup.latest(records), records.place.state_file
    if run and (run.running or run.status == "paused" or run.id == run_id_in(path)):
        run = halt(records, run, status, turn_is_over=run.holder.name == idle_session)
        return summary(run, time.time())
    if path.exists():
        return (
            f"{path} belonged to no run that can be read. It is kept as {set_aside(records, path)}."
        )
    return "No loop is running here." + (
        f" The last one:\n{summary(run, time.time())}" if run else ""
    )


def settle(records: Records, story: str, status: Literal["skipped", "accepted"]) -> Run:
    """Skip or accept a story on the person's word."""
    target = lookup.find(records, None)
    lookup.refuse_own_agent(target, "skip or accept a story")
    with edit(records, target.id) as run:
        step = lookup.story_in(run, story)
        if run.steps[step.id].status not in (*OPEN, "passed"):
            raise Refusal(f"Story {step.id} is {run.steps[step.id].status} already.")
        if status == "accepted":
            _refuse_unlanded(run, run.steps[step.id].worktree.path)
            plan_file.source_in(run, run.tree).mark([step], done=True)
            # Take a new baseline, from the tests as this story left them.
            if run.having("active") == [step]:
                records.baseline(run.id).unlink(missing_ok=True)
        overrule(run, step, status, time.time())
    return run


def reopen(records: Records, story: str, reason: str) -> Run:
    """Take back a story that counts as done."""
    target = lookup.find(records, None)
    lookup.refuse_own_agent(target, "reopen a story")
    if not reason.strip():
        raise Refusal("Say what is wrong with the story, so that the agent can mend it.")
    with edit(records, target.id) as run:
        step = lookup.story_in(run, story)
        if run.steps[step.id].status in OPEN:
            raise Refusal(f"Story {step.id} is not done, so there is nothing to reopen.")
        plan_file.source_in(run, run.tree).mark([step], done=False)
        reopen_story(run, step, reason.strip())
    return run


def _refuse_unlanded(run: Run, tree: str) -> None:
    if tree and Path(tree).is_dir() and not is_ancestor(Path(run.root), head(Path(tree)), "HEAD"):
        raise Refusal(f"Its work has not landed. First: git merge {branch_of(Path(tree))}")
