"""How much of a subscription is used, and what --max-usage allows."""

from collections.abc import Iterable

from go_loop.engine import events
from go_loop.engine.events import Event
from go_loop.engine.run import Run, Usage, Window

UNREPORTED = (
    "--max-usage has no effect: this login reports no usage, as only a subscription's does. "
    "Use --max-usd."
)


def current_windows(run: Run, now: float, since: Iterable[Usage] = ()) -> dict[str, Window]:
    """The windows that have not reset yet. `since` has calls that the record lacks so far."""
    windows = run.budget.spent.windows
    for usage in since:
        windows = newest(windows, usage.windows)
    return {name: window for name, window in windows.items() if window.resets_at > now}


def newest(known: dict[str, Window], reported: dict[str, Window]) -> dict[str, Window]:
    """Workers do not finish in the order in which they last heard from the API."""
    windows = dict(known)
    for name, window in reported.items():
        if name not in known or window.seen_at >= known[name].seen_at:
            windows[name] = window
    return windows


def window_above_limit(run: Run, now: float, since: Iterable[Usage] = ()) -> Window | None:
    """Of the windows that are above --max-usage, the last to reset."""
    limit = run.settings.max_usage
    if not limit or run.holder.driver == "session":
        return None
    windows = current_windows(run, now, since).values()
    above = [window for window in windows if window.percent > limit]
    return max(above, key=lambda window: window.resets_at, default=None)


def seconds_to_reset(run: Run, now: float) -> float:
    """How long --max-usage holds the next turn back."""
    window = window_above_limit(run, now)
    return window.resets_at - now if window else 0


def waiting_for(run: Run, window: Window, now: float) -> Event:
    return events.waiting_for_reset(window.resets_at - now, above_limit_in_words(run, window))


def above_limit_in_words(run: Run, window: Window) -> str:
    return (
        f"{_share(window)} is used (--max-usage {run.settings.max_usage:g}), "
        f"and it resets {_reset_time(window)}"
    )


def note_whether_reported(run: Run, turn: Usage) -> None:
    """Say so, once, if the agent's turns leave --max-usage nothing to go by."""
    if not turn.tokens or not run.settings.max_usage:
        return
    if not turn.windows and not run.budget.usage_unreported:
        run.events.append(events.remark(UNREPORTED))
    run.budget.usage_unreported = not turn.windows


def usage_lines(run: Run, now: float) -> list[str]:
    """For `status` and the ending."""
    lines = []
    windows = current_windows(run, now).values()
    shares = [f"{_share(window)}, which resets {_reset_time(window)}" for window in windows]
    if shares:
        lines.append(f"Subscription used: {'; '.join(shares)}.")
    if run.running and window_above_limit(run, now):
        lines.append(f"Above --max-usage {run.settings.max_usage:g}, so it waits for the reset.")
    if run.budget.usage_unreported:
        lines.append(UNREPORTED)
    return lines


def _share(window: Window) -> str:
    return f"{window.percent:g}% of the {window.name.replace('_', '-')} window"


def _reset_time(window: Window) -> str:
    from datetime import datetime  # Each re-feed loads this module, and none gets here.

    local_time = datetime.fromtimestamp(window.resets_at).astimezone()
    return local_time.strftime("on %b %d at %H:%M %Z")
