"""The loop, as every driver goes round it: `next_turn`, the agent works, `finish_turn`.

A re-feed passes through here, so what only a claim needs is imported when there is one.
"""

import time
from collections.abc import Callable, Collection
from pathlib import Path

from go_loop.engine import tags, transitions
from go_loop.engine.decide import decide, passing
from go_loop.engine.facts import Facts, Turn
from go_loop.engine.gaps import failure
from go_loop.engine.messages import for_agent
from go_loop.engine.order import current, ready, remaining
from go_loop.engine.paths import bookkeeping, tree_of
from go_loop.engine.plan import Step
from go_loop.engine.run import OPEN, Run
from go_loop.engine.summaries import position
from go_loop.runs.gather import gather
from go_loop.runs.transaction import edit_as_holder
from go_loop.store.home import home
from go_loop.store.records import Records
from go_loop.system.listing import protected_files
from go_loop.system.snapshot import fingerprint, snapshot
from go_loop.system.stopping import Stop

SESSION_BRIEFING = 5_000  # a session is sent it anew at each re-feed


def next_turn(
    records: Records, mine: Run, stop: Stop, busy: Collection[str] = (), begin: bool = True
) -> tuple[Run, Step | None]:
    """End the run if it is over; otherwise hand out a step that is ready and not `busy`."""
    with edit_as_holder(records, mine) as run:
        step, now = None, time.time()
        if any(progress.cases for progress in run.steps.values()):
            from go_loop.runs.advisor import take_in_advice

            take_in_advice(records, run)
        unproven = run.settings.verify_final and not run.final_passed and not remaining(run)
        transitions.conclude(run, bool(busy or unproven), now)
        begin = begin and not unproven and transitions.may_begin(run, now)
        lacks_baseline = begin and records.lacks_baseline(run)  # after `go-loop accept`
        if begin and not lacks_baseline:
            step = next((each for each in ready(run) if each.id not in busy), None)
        if step:
            _begin(run, step, now)
    if lacks_baseline:
        from go_loop.runs.suite import take_baseline

        take_baseline(records, run, stop)
        return next_turn(records, run, stop, busy)
    if unproven and not busy:
        return next_turn(records, _check_finally(records, run, stop), stop)
    return run, step


def _begin(run: Run, step: Step, now: float) -> None:
    transitions.begin_turn(run, step, now)
    if run.steps[step.id].status == "pending":
        transitions.take_up(run, step)
        if run.settings.jobs > 1:  # its worker makes the worktree, and marks the start there
            number = run.plan.steps.index(step) + 1
            run.steps[step.id].tree = str(home() / "worktrees" / f"{run.id}-{number}")
        else:
            mark_starting_point(run, step)
    title = f" · {step.title}" * (run.plan.mode == "prd")
    run.tell("iteration", position(run, step) + title, step.id)


def mark_starting_point(run: Run, step: Step) -> None:
    progress, tree = run.steps[step.id], Path(tree_of(run, step))
    state = snapshot(tree)
    progress.base = state.head
    progress.theirs = {p: c for p, c in state.dirty.items() if run.half_done.get(p) != c}
    progress.fingerprint = fingerprint(tree, state, bookkeeping(run))
    progress.protected = protected_files(tree, run.settings.protect)


def message_for(run: Run, step: Step, guidance: str = "") -> str:
    briefing = ""
    if run.settings.workspace:
        from go_loop.workspaces import notes

        room = SESSION_BRIEFING if run.holder.driver == "session" else notes.BRIEFING_LIMIT
        briefing = notes.briefing(run.settings.workspace, Path(run.home), room)
    return for_agent(run, step, briefing, guidance)


def finish_turn(records: Records, mine: Run, step: Step, turn: Turn, stop: Stop) -> Run:
    facts = Facts()
    return see_to_snag(records, judge(records, mine, step, turn, stop, facts), step, facts, stop)


def judge(
    records: Records,
    mine: Run,
    step: Step,
    turn: Turn,
    stop: Stop,
    facts: Facts,
    land: Callable[[Run], None] = lambda _: None,
) -> Run:
    """Gather facts, decide, record. `land` runs under the lock just before a pass is recorded."""
    if mine.settings.workspace:
        from go_loop.workspaces import notes

        notes.add_notes(
            mine.settings.workspace, Path(mine.home), tags.contents(turn.message, "note")
        )
    baseline = gather(records, mine, step, turn, facts, stop)
    with edit_as_holder(records, mine) as run:
        if step.id not in run.steps or run.steps[step.id].status not in OPEN:
            return run  # the person settled it meanwhile
        run.tree, run.suite, run.produced = mine.tree, mine.suite, run.produced | mine.produced
        if passed := passing(run, step, turn, facts):
            land(run)
        decide(run, step, turn, facts, time.time())
    if passed and baseline:
        from go_loop.testing.baseline import save_baseline

        save_baseline(records.baseline(run.id), baseline)
    return run


def see_to_snag(records: Records, run: Run, step: Step, facts: Facts, stop: Stop) -> Run:
    if run.running and step.id in run.steps and run.steps[step.id].snag:
        from go_loop.runs.snag import handle_snag

        return handle_snag(records, run, step, facts, stop)
    return run


def steps_to_recheck(records: Records, run: Run) -> list[Step]:
    """Steps that may be done before any turn: a goal, or a story claimed just before a crash."""
    if run.plan.mode != "prd":
        return [step for step in [current(run)] if step and run.plan.mode == "goal"]
    from go_loop.runs.plan_file import inspect

    unjudged = [step for step in run.having("active") if run.steps[step.id].unjudged]
    return [step for step in unjudged if step.id in inspect(records, run, tree_of(run, step))[0]]


def _check_finally(records: Records, mine: Run, stop: Stop) -> Run:
    """For a plan whose last story the person settled, so that no claim ran the final checks."""
    from go_loop.runs.proving import final_checks
    from go_loop.runs.suite import shell_for

    checks = final_checks(mine, mine.tree, shell_for(records, mine, stop), Facts())
    with edit_as_holder(records, mine) as run:
        run.final_passed = all(check.passed for check in checks)
        for check in (check for check in checks if not check.passed):
            transitions.end(
                run, "blocked", f"the final check failed: {failure(check)}", time.time()
            )
    return run
