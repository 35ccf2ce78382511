"""What a run may spend, and whether it has."""

from go_loop.engine.run import Progress, Run, Usage

USD_PER_TOKEN = 20e-6  # a high guess, until the run has a rate of its own
LONGEST_BACK_OFF = 900
MOST_OUTAGES = 50  # about eleven hours of backing off


def elapsed(run: Run, now: float) -> float:
    return run.spent.seconds + (now - run.clock if run.clock else 0)


def stop_clock(run: Run, now: float) -> None:
    run.spent.seconds, run.clock = elapsed(run, now), 0


def seconds_left(run: Run, now: float) -> float:
    return run.limit.seconds - elapsed(run, now) if run.limit.seconds else float("inf")


def usd_left(run: Run) -> float:
    return run.limit.usd - run.spent.usd if run.limit.usd else float("inf")


def time_is_spent(run: Run) -> str:
    return f"the time is spent (--max-minutes {run.settings.max_minutes:g})"


def exhausted(run: Run, now: float) -> str:
    """Why no further iteration may begin, or nothing."""
    if seconds_left(run, now) <= 0:
        return time_is_spent(run)
    if usd_left(run) <= 0:
        return f"the money is spent (--max-usd {run.settings.max_usd:g})"
    if run.spent.iterations >= run.limit.iterations:
        unit = "ticks" if run.holder.driver == "agent" else "iterations"
        return f"all {run.limit.iterations} {unit} are used (--max-{unit})"
    return ""


def grant(run: Run, named: set[str], now: float) -> None:
    """Give a fresh allowance of whatever is spent or was named on the command line."""
    settings, spent, limit = run.settings, run.spent, run.limit
    if "max_iterations" in named or spent.iterations >= limit.iterations:
        limit.iterations = spent.iterations + settings.max_iterations
    if "max_minutes" in named or not limit.seconds or seconds_left(run, now) <= 0:
        limit.seconds = settings.max_minutes and spent.seconds + settings.max_minutes * 60
    if "max_usd" in named or not limit.usd or usd_left(run) <= 0:
        limit.usd = settings.max_usd and spent.usd + settings.max_usd
    run.pause_after = spent.iterations + 1 if settings.once else 0


def outage_wait(run: Run, progress: Progress, now: float, resets_at: float = 0) -> float | None:
    """Count an outage and say how long to wait it out. None means give up."""
    progress.outages += 1
    if progress.outages > MOST_OUTAGES:
        return None
    first = run.settings.retry_wait
    back_off = min(first * 2.0 ** (progress.outages - 1), max(first, LONGEST_BACK_OFF))
    seconds = resets_at - now + 1 if resets_at > now else back_off
    run.retry_at = now + seconds
    return seconds


def charge(run: Run, turn: Usage, allowance: float) -> None:
    """A turn that was killed reports tokens but no cost, and must not be free under a limit."""
    spent, usd = run.spent, turn.usd
    if run.limit.usd and turn.tokens and not usd:
        rate = spent.usd / spent.tokens if spent.usd and spent.tokens else USD_PER_TOKEN
        usd = min(turn.tokens * rate, allowance)
        run.tell("remark", f"the turn reported no cost; counted as ${usd:.2f} from its tokens")
    spent.usd += usd
    spent.tokens += turn.tokens
