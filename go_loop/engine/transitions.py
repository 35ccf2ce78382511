"""How a run ends and reopens, and how its steps are taken up, parked and overruled."""

from dataclasses import replace
from typing import Literal

from go_loop.engine import budget, events
from go_loop.engine.escalation import model_for
from go_loop.engine.evidence import Commit
from go_loop.engine.order import held, ready, remaining
from go_loop.engine.plan import Step
from go_loop.engine.progress import Progress, Reopened, Streaks, Turns
from go_loop.engine.rules import rules_of
from go_loop.engine.run import Run
from go_loop.engine.statuses import RunStatus
from go_loop.engine.text import some, tagged


def end(run: Run, status: RunStatus, reason: str, now: float, quotes_agent: bool = False) -> None:
    """End the run, unless it has ended already. So nothing can overwrite a cancel."""
    if not run.running:
        return
    run.move_to(status, reason)
    run.ending.reason_is_ours = not quotes_agent
    run.waits_for_person = False
    budget.stop_clock(run, now)
    for progress in run.steps.values():
        end_turn(progress, now)
    run.events.append(events.ended(status, reason))


def reopen(run: Run, named: set[str], now: float) -> None:
    run.move_to("running")
    budget.stop_clock(run, now)
    run.ending.tidied = run.ending.intact = run.final_passed = run.ending.advised = False
    run.ending.set_back, run.budget.retry_at = [], 0
    budget.grant(run, named, now)
    run.budget.clock = now
    for step in remaining(run):
        unpark(run.steps[step.id])
        run.steps[step.id].turns.outages = run.steps[step.id].turns.crashes = 0


def restart_clock(run: Run, now: float) -> None:
    """After a driver went away: the time since the run was last saved is not working time."""
    budget.stop_clock(run, max(run.budget.clock, run.updated_at))
    run.budget.clock = now
    for progress in run.steps.values():
        end_turn(progress, run.updated_at)


def conclude(run: Run, now: float) -> None:
    """End the run if it is over. Call only when no turn is under way."""
    if not remaining(run):
        end(run, "complete", "", now)
    elif not ready(run):
        _end_with_nothing_ready(run, now)
    elif _had_its_one_turn(run):
        end(run, "paused", "--once stops here for your review", now)
    elif reason := budget.exhausted(run, now):
        end(run, "out_of_budget", reason, now)


def _end_with_nothing_ready(run: Run, now: float) -> None:
    parked = run.having("parked")
    if parked:
        end_on_snag(run, parked[0], now)
        return
    # Starting a paused plan again continues its run, whereas a new run would trust the edit.
    names = some([tagged(step.id) for step in held(run)], 5)
    end(run, "paused", f"the plan was edited, and story {names} waits for a reload", now)


def may_begin(run: Run, now: float) -> bool:
    return run.running and not _had_its_one_turn(run) and not budget.exhausted(run, now)


def _had_its_one_turn(run: Run) -> bool:
    return 0 < run.budget.pause_after <= run.budget.spent.iterations


def take_up(run: Run, step: Step) -> None:
    run.steps[step.id].move_to("active")
    run.log(step.id, "STARTED", step.title)


def begin_turn(run: Run, step: Step, now: float) -> None:
    progress = run.steps[step.id]
    run.budget.spent.iterations += 1
    progress.turns.attempts += 1
    progress.turns.model = model_for(run, step)
    progress.turns.began, progress.turns.unjudged = now, True
    progress.turns.outdated = False


def end_turn(progress: Progress, now: float) -> None:
    if progress.turns.began:
        progress.turns.seconds += max(0, now - progress.turns.began)
        progress.turns.began = 0


def refund_turn(run: Run, step: Step, now: float) -> None:
    """A turn that never reached the model costs no iteration."""
    progress = run.steps[step.id]
    if progress.turns.began:
        run.budget.spent.iterations -= 1
        progress.turns.attempts -= 1
        end_turn(progress, now)


def park(run: Run, step: Step, commits: list[Commit]) -> None:
    run.steps[step.id].move_to("parked")
    run.steps[step.id].result.commits = commits
    run.events.append(events.parked(step.id, run.steps[step.id].snag.reason))


def unpark(progress: Progress) -> None:
    if progress.status == "parked":
        progress.move_to("active" if progress.worktree.path else "pending")
    if progress.snag.kind:
        progress.snag.last_reason = progress.snag.reason
    progress.snag.kind = ""
    progress.snag.reason = ""
    progress.turns.streaks = Streaks()


def goes_on_after_advice(run: Run, now: float) -> bool:
    """Whether advice should restart a run that ended on a snag. It adds no budget."""
    return (
        run.ending.advised and run.status in ("blocked", "stuck") and not budget.exhausted(run, now)
    )


def end_on_snag(run: Run, step: Step, now: float) -> None:
    snag = run.steps[step.id].snag
    status = snag.kind or "blocked"
    end(run, status, rules_of(run).about(step, snag.reason), now, quotes_agent=status == "blocked")


def overrule(run: Run, step: Step, status: Literal["skipped", "accepted"], now: float) -> None:
    """Skip or accept a story because the person said so."""
    progress = run.steps[step.id]
    end_turn(progress, now)
    progress.move_to(status)
    progress.snag.kind, progress.snag.reason = "", "on the person's word"
    run.events.append(events.overruled(step.id, status))
    run.log(step.id, status.upper(), f"{status} by the person, not checked")


def reopen_story(run: Run, step: Step, reason: str) -> None:
    """Make a finished story open again, with the person's reason."""
    old = run.steps[step.id]
    commits = [commit.sha for commit in old.result.commits]
    old.move_to("pending")
    run.steps[step.id] = Progress(
        turns=Turns(old.turns.attempts, old.turns.seconds, usd=old.turns.usd),
        snag=replace(old.snag, kind="", reason=""),
        reopened=Reopened(reason, (old.reopened.commits if old.reopened else []) + commits),
    )
    run.final_passed = False
    if run.status == "complete":
        run.move_to("paused", f"story {tagged(step.id)} was reopened")
    run.events.append(events.overruled(step.id, "reopened"))
    run.log(step.id, "REOPENED", reason)
