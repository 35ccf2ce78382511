"""How a run ends and reopens, and how its steps are taken up, parked and overruled."""

from go_loop.engine import budget
from go_loop.engine.evidence import Commit
from go_loop.engine.order import ready, remaining
from go_loop.engine.plan import Step
from go_loop.engine.run import Progress, Run, Streaks, tagged


def end(run: Run, status: str, reason: str, now: float) -> None:
    """The first ending stands, which is how a cancel always wins."""
    if not run.running:
        return
    run.status, run.reason = status, reason
    budget.stop_clock(run, now)
    for progress in run.steps.values():
        end_turn(progress, now)
    run.tell("ended", f"{status}: {reason}" if reason else status)


def reopen(run: Run, named: set[str], now: float) -> None:
    run.status, run.reason = "running", ""
    budget.stop_clock(run, now)
    run.tidied = run.intact = run.final_passed = run.advised = False
    run.set_back, run.retry_at = [], 0
    budget.grant(run, named, now)
    run.clock = now
    for step in remaining(run):
        unpark(run.steps[step.id])
        run.steps[step.id].outages = run.steps[step.id].crashes = 0


def restart_clock(run: Run, now: float) -> None:
    """After a driver went away: the time since the run was last saved is not working time."""
    budget.stop_clock(run, max(run.clock, run.updated_at))
    run.clock = now
    for progress in run.steps.values():
        end_turn(progress, run.updated_at)


def conclude(run: Run, busy: bool, now: float) -> None:
    """End the run if it is over. While workers are busy, their turns may still finish it."""
    if busy:
        return
    if not remaining(run):
        end(run, "complete", "", now)
    elif not ready(run):
        end_on_snag(run, run.having("parked")[0], now)
    elif _had_its_one_turn(run):
        end(run, "paused", "--once stops here for your review", now)
    elif reason := budget.exhausted(run, now):
        end(run, "out_of_budget", reason, now)


def may_begin(run: Run, now: float) -> bool:
    return run.running and not _had_its_one_turn(run) and not budget.exhausted(run, now)


def _had_its_one_turn(run: Run) -> bool:
    return 0 < run.pause_after <= run.spent.iterations


def take_up(run: Run, step: Step) -> None:
    run.steps[step.id].status = "active"
    run.log(step.id, "STARTED", step.title)


def begin_turn(run: Run, step: Step, now: float) -> None:
    progress = run.steps[step.id]
    run.spent.iterations += 1
    progress.attempts += 1
    progress.turn_began, progress.unjudged = now, True


def end_turn(progress: Progress, now: float) -> None:
    if progress.turn_began:
        progress.seconds += max(0, now - progress.turn_began)
        progress.turn_began = 0


def refund_turn(run: Run, step: Step, now: float) -> None:
    """A turn that an outage kept from happening costs no iteration."""
    progress = run.steps[step.id]
    if progress.turn_began:
        run.spent.iterations -= 1
        progress.attempts -= 1
        end_turn(progress, now)


def park(run: Run, step: Step, commits: list[Commit]) -> None:
    progress = run.steps[step.id]
    progress.status, progress.commits = "parked", commits
    run.tell("parked", f"story {tagged(step.id)} is parked; going on with the rest", step.id)


def unpark(progress: Progress) -> None:
    if progress.status == "parked":
        progress.status = "active" if progress.tree else "pending"
    progress.snag, progress.reason, progress.streaks = "", "", Streaks()


def goes_on_after_advice(run: Run, now: float) -> bool:
    """Advice may revive a run that ended on a snag, but buys it no more budget."""
    return run.advised and run.status in ("blocked", "stuck") and not budget.exhausted(run, now)


def end_on_snag(run: Run, step: Step, now: float) -> None:
    progress = run.steps[step.id]
    story = f"story {tagged(step.id)}: " if run.plan.mode == "prd" else ""
    end(run, progress.snag, story + progress.reason, now)


def overrule(run: Run, step: Step, status: str, now: float) -> None:
    """Settle a story on the person's word, as "skipped" or "accepted"."""
    progress = run.steps[step.id]
    end_turn(progress, now)
    progress.status, progress.snag, progress.reason = status, "", "on the person's word"
    run.tell(status, f"story {tagged(step.id)} was {status} by the person", step.id)
    run.log(step.id, status.upper(), f"{status} by the person, not checked")
