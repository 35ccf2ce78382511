"""What a run may spend, and whether it has."""

from go_loop.engine import events, subscription
from go_loop.engine.run import Run, Usage, Window

USD_PER_TOKEN = 20e-6  # A high guess, used until the run has a price per token of its own.
LONGEST_WAIT_FOR_RESET = 5 * 3600.0


def elapsed(run: Run, now: float) -> float:
    budget = run.budget
    return budget.spent.seconds + (now - budget.clock if budget.clock else 0)


def stop_clock(run: Run, now: float) -> None:
    run.budget.spent.seconds, run.budget.clock = elapsed(run, now), 0


def seconds_left(run: Run, now: float) -> float:
    limit = run.budget.limit.seconds
    return limit - elapsed(run, now) if limit else float("inf")


def usd_left(run: Run) -> float:
    limit = run.budget.limit.usd
    return limit - run.budget.spent.usd if limit else float("inf")


def time_is_spent(run: Run) -> str:
    return f"the time is spent (--max-minutes {run.settings.max_minutes:g})"


def can_wait_for(run: Run, window: Window, now: float) -> bool:
    """Whether a subscription's window resets soon enough."""
    longest = LONGEST_WAIT_FOR_RESET
    if run.budget.limit.seconds:
        longest = seconds_left(run, now)
    if run.holder.driver == "agent":  # Its clock stands still between ticks.
        longest = max(longest, LONGEST_WAIT_FOR_RESET)
    return window.resets_at - now <= longest


def usage_is_spent(run: Run, now: float) -> str:
    """Why --max-usage ends the run, or nothing."""
    window = subscription.window_above_limit(run, now)
    if not window or can_wait_for(run, window, now):
        return ""
    return subscription.above_limit_in_words(run, window)


def exhausted(run: Run, now: float) -> str:
    """Why no further iteration may begin, or nothing."""
    if seconds_left(run, now) <= 0:
        return time_is_spent(run)
    if usd_left(run) <= 0:
        return f"the money is spent (--max-usd {run.settings.max_usd:g})"
    if run.budget.spent.iterations >= run.budget.limit.iterations:
        unit = "ticks" if run.holder.driver == "agent" else "iterations"
        return f"all {run.budget.limit.iterations} {unit} are used (--max-{unit})"
    return usage_is_spent(run, now)


def grant(run: Run, named: set[str], now: float) -> None:
    """Give a fresh allowance of whatever is spent or was named on the command line."""
    settings, spent, limit = run.settings, run.budget.spent, run.budget.limit
    if "max_iterations" in named or spent.iterations >= limit.iterations:
        limit.iterations = spent.iterations + settings.max_iterations
    if "max_minutes" in named or not limit.seconds or seconds_left(run, now) <= 0:
        limit.seconds = settings.max_minutes and spent.seconds + settings.max_minutes * 60
    if "max_usd" in named or not limit.usd or usd_left(run) <= 0:
        limit.usd = settings.max_usd and spent.usd + settings.max_usd
    run.budget.pause_after = spent.iterations + 1 if settings.once else 0


def charge(run: Run, step_id: str, turn: Usage, allowance: float) -> float:
    """Add a turn's cost to the run.

    A turn that was killed reports only tokens, so under --max-usd its cost is estimated.
    """
    spent, usd = run.budget.spent, turn.usd
    if run.budget.limit.usd and turn.tokens and not usd:
        rate = spent.usd / spent.tokens if spent.usd and spent.tokens else USD_PER_TOKEN
        usd = min(turn.tokens * rate, allowance)
        text = f"the turn reported no cost; counted as ${usd:.2f} from its tokens"
        run.events.append(events.remark(text))
    spent.usd += usd
    spent.tokens += turn.tokens
    spent.windows = subscription.newest(spent.windows, turn.windows)
    if step_id in run.steps:
        run.steps[step_id].turns.usd += usd
    return usd


def leave_out(run: Run, seconds: float) -> None:
    """Keep a stretch of time, such as the machine's sleep, out of the run's working time."""
    run.budget.clock += seconds
    run.updated_at += seconds
    for progress in run.steps.values():
        if progress.turns.began:
            progress.turns.began += seconds
