"""Changing what a run is to do, whether it is live or stopped, and whoever drives it."""

import time
from collections.abc import Sequence
from pathlib import Path

from go_loop.engine import budget, contract, events
from go_loop.engine.added import BY_THE_PERSON, add_story
from go_loop.engine.errors import Refusal
from go_loop.engine.order import remaining
from go_loop.engine.plan import Plan, Step
from go_loop.engine.run import Run
from go_loop.engine.text import one_line, printable, tagged
from go_loop.gates.project_tests import choose_suite
from go_loop.options.request import Request
from go_loop.runs import lookup
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.runs.lifecycle.controls import refuse_if_superseded
from go_loop.runs.plan import persons_file

MOST_TOLD = 8000  # Characters in all, since every prompt repeats them.


def add(handle: RunHandle, title: str, criteria: Sequence[str], comes_next: bool) -> Step:
    run = handle.run
    lookup.refuse_own_agent(run, "add a story")
    if not run.plan.has_stories:
        raise Refusal(f"Run {run.id} is a {run.plan.kind}, with no stories. Use `go-loop tell`.")
    if run.settings.story:
        raise Refusal(f"Run {run.id} does only story {run.settings.story}. Add it to the plan.")
    if not one_line(title):
        raise Refusal("Give the story a title that says what to do.")
    refuse_if_superseded(handle)
    with handle.edit() as run:
        step = add_story(run, one_line(title), BY_THE_PERSON, criteria, comes_next=comes_next)
    kind_of(run).show_prompt(handle)
    return step


def tell(handle: RunHandle, words: str) -> None:
    lookup.refuse_own_agent(handle.run, "tell the run something")
    words = printable(words).strip()
    if not words:
        raise Refusal("Say what the agent is to be told.")
    with handle.edit() as run:
        if run.status == "complete":
            raise Refusal(f"Run {run.id} is complete. First add or reopen a story.")
        told = [*(earlier for earlier in run.told if earlier != words), words]
        if sum(map(len, told)) > MOST_TOLD:
            raise Refusal(
                f"A run can be told {MOST_TOLD} characters in all. Put the rest in a file, and "
                "tell the agent to read it."
            )
        run.told = told
        run.events.append(events.told(words))
    kind_of(run).show_prompt(handle)


def reload(handle: RunHandle) -> list[str]:
    """Make the plan's file the contract, and say what that changed."""
    lookup.refuse_own_agent(handle.run, "reload the plan")
    if not handle.run.plan.path:
        raise Refusal(f"Run {handle.id} is a task, with no plan to reload. Use `go-loop tell`.")
    if handle.run.plan.origin:
        raise Refusal(
            f"Run {handle.id} keeps what it fetched. Use `go-loop add`, or start a new run."
        )
    refuse_if_superseded(handle)
    with handle.edit():  # It takes in the state file, which the save below writes anew.
        pass
    while True:  # It goes round again if the driver has changed the run meanwhile.
        remarks, has_other_checks = _adopt(handle)
        if handle.take_over(drop_baseline=has_other_checks):
            break
    kind_of(handle.run).show_prompt(handle)
    return remarks


def _adopt(handle: RunHandle) -> tuple[list[str], bool]:
    """Bring `handle.run` up to date, with no lock held. Also says if the baseline is stale."""
    run = handle.reload()
    before = run.plan
    now = persons_file.plan_to_reload(run)
    under_way = run.having("active") if lookup.is_live(run) else []
    _refuse_to_drop(run, under_way, now)
    _mark_outdated_turns(run, under_way, now)
    remarks = persons_file.copy_into_worktree(handle)
    request = Request(Path(run.folder), Path(run.home), reload=True)
    adoption = kind_of(run).reread(handle, request)
    if not adoption.is_adopted:
        raise Refusal("\n".join(adoption.remarks))
    if adoption.has_other_checks or adoption.needs_new_suite:
        run.suite = choose_suite(run, verify_was_named=False)
    if request.named:  # The limits that were edited in a goal's file.
        budget.grant(run, set(request.named), time.time())
    if run.plan != before:
        run.final_passed = False
    if run.status == "complete" and remaining(run):
        run.move_to("paused", "the reloaded plan has work left")
    remarks += adoption.remarks
    run.events.append(events.remark("\n".join(["The person reloaded.", *remarks])))
    return remarks, adoption.has_other_checks


def _refuse_to_drop(run: Run, under_way: list[Step], now: Plan) -> None:
    in_file = contract.counterparts(run, now)
    for step in under_way:
        if step.id not in in_file:
            raise Refusal(
                f"The file no longer has {tagged(step.id)}, on which the agent is at work. "
                "Skip it or pause the run, and then reload."
            )


def _mark_outdated_turns(run: Run, under_way: list[Step], now: Plan) -> None:
    """An agent that was given the old text must see the new one before its story can pass."""
    in_file = contract.counterparts(run, now)
    has_other_checks = (now.verify, now.criteria) != (run.plan.verify, run.plan.criteria)
    for step in under_way:
        is_changed = contract.is_changed(now, step, in_file[step.id])
        if is_changed or has_other_checks or step.withheld_verify:
            run.steps[step.id].turns.outdated = True
