"""What the person can do to a run from outside it."""

import time
from pathlib import Path
from typing import Literal

from go_loop.engine import events
from go_loop.engine.contract import is_another_plan
from go_loop.engine.errors import Refusal
from go_loop.engine.plan import Step
from go_loop.engine.run import Run
from go_loop.engine.statuses import OPEN, RunStatus
from go_loop.engine.summaries import at_work_elsewhere, summary
from go_loop.engine.transitions import end, overrule, reopen_story
from go_loop.runs import lookup
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.runs.lifecycle.finish import finish
from go_loop.runs.lifecycle.takeover import note_crash
from go_loop.runs.naming import story_in
from go_loop.runs.plan import plan_file
from go_loop.runs.sites import site_of
from go_loop.store import end_notice, state_file
from go_loop.store.asking import CANCELLED, cancel_asking
from go_loop.store.place import run_id_in
from go_loop.store.records import Records
from go_loop.system.processes import end_tagged


def halt(handle: RunHandle, status: RunStatus, turn_is_over: bool = False) -> Run:
    """Cancel or pause a run, whoever drives it."""
    with handle.edit() as run:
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
    end_tagged(run.process_tag)
    return finish(handle)


def halt_here(records: Records, status: RunStatus, session: str = "", is_idle: bool = False) -> str:
    """Cancel or pause this working tree's loop, and say what happened."""
    if not lookup.live_run(records) and cancel_asking(records.place):
        return CANCELLED
    run = _run_to_halt(records, session)
    path = records.place.state_file
    if run and (run.running or run.status == "paused" or run.id == run_id_in(path)):
        turn_is_over = is_idle and run.holder.name == session
        run = halt(RunHandle(records, run), status, turn_is_over)
        text = summary(run, time.time())
    elif path.exists():
        kept = state_file.set_aside(path, records.store)
        text = f"{path} belonged to no run that can be read. It is kept as {kept}."
    elif run:
        text = f"No loop is running here. The last one:\n{summary(run, time.time())}"
    else:
        text = "No loop is running here."
    return "\n".join([text, *map(at_work_elsewhere, lookup.live_in_worktrees(records))])


def _run_to_halt(records: Records, session: str) -> Run | None:
    """A /cancel-go that is typed in a turn comes after its run has ended, and means no other."""
    own = lookup.live_run(records) or next(lookup.runs_in_this_tree(records), None)
    is_of_session = own and session and own.holder.name == session
    if is_of_session or records.place.state_file.exists():
        return own
    lookup.refuse_to_guess(records)
    return lookup.latest(records)


def settle(handle: RunHandle, story: str, status: Literal["skipped", "accepted"]) -> Run:
    """Skip or accept a story on the person's word."""
    lookup.refuse_own_agent(handle.run, "skip or accept a story")
    step = _unsettled_story(handle.run, story)
    refuse_if_superseded(handle)
    if status == "accepted":
        branch = site_of(handle.run, step).unlanded_branch()
        if branch:
            raise Refusal(f"Its work has not landed. First: git merge {branch}")
    with handle.edit() as run:
        step = _unsettled_story(run, story)
        if status == "accepted":
            plan_file.source_in(run, run.tree).mark([step], done=True)
            # Take a new baseline, from the tests as this story left them.
            if run.having("active") == [step]:
                handle.baseline.unlink(missing_ok=True)
        overrule(run, step, status, time.time())
    kind_of(run).show_prompt(handle)
    return run


def refuse_if_superseded(handle: RunHandle) -> None:
    """An old run must not change a plan's file that has since gone on to other work."""
    run = handle.run
    if lookup.is_live(run):
        return
    if not Path(run.root).is_dir():
        raise Refusal(
            f"Run {run.id} worked in {run.root}, which is gone. Add or untick the story in your "
            "own plan, and start a new run."
        )
    for other in lookup.all_runs(handle.records):
        if other.running and other.plan.path == run.plan.path:
            raise Refusal(f"Run {other.id} is at work on this plan now. Give --run {other.id}.")
    if run.plan.has_stories and is_another_plan(run, plan_file.read_in(run, run.tree).plan):
        raise Refusal(
            f"{run.plan.path} has none of the stories of run {run.id} now. "
            "Switch to that run's branch, or start a new run."
        )


def _unsettled_story(run: Run, name: str) -> Step:
    step = story_in(run, name)
    status = run.steps[step.id].status
    if status not in (*OPEN, "passed"):
        raise Refusal(f"Story {step.id} is {status} already.")
    return step


def reopen(handle: RunHandle, story: str, reason: str) -> Run:
    """Take back a story that counts as done."""
    lookup.refuse_own_agent(handle.run, "reopen a story")
    if not reason.strip():
        raise Refusal("Say what is wrong with the story, so that the agent can mend it.")
    refuse_if_superseded(handle)
    with handle.edit() as run:
        step = story_in(run, story)
        if run.steps[step.id].status in OPEN:
            raise Refusal(f"Story {step.id} is not done, so there is nothing to reopen.")
        plan_file.source_in(run, run.tree).mark([step], done=False)
        reopen_story(run, step, reason.strip())
    kind_of(run).show_prompt(handle)
    return run
