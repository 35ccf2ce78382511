"""What happens in a run. Each kind of event has its own fields, from which its text is made."""

from typing import Literal

from go_loop.engine.evidence import Check
from go_loop.engine.text import both_ends, duration, one_line, shortened, tagged

Event = dict[str, object]
MOST_WORDS_KEPT = 4000  # characters
_MOST_EARLIER_COMMITS = 5
# Kinds that a driver does not show, since the lines that follow them say the same.
FOR_THE_LOG = ("turn_ended", "snag", "ended", "activity")


def _event(kind: str, step: str, text: str, **fields: object) -> Event:
    return {"kind": kind, "step": step, "text": text, **fields}


def notice(kind: Literal["start", "permissions", "baseline"], text: str) -> Event:
    return _event(kind, "", text)


def remark(text: str, step: str = "") -> Event:
    return _event("remark", step, text)


def turn_began(step: str, position: str, title: str, commits: list[str]) -> Event:
    """The last of the step's `commits` so far tell where this turn's own begin."""
    text = f"{position} · {title}" if title else position
    return _event("iteration", step, text, title=title, after=commits[-_MOST_EARLIER_COMMITS:])


def activity(step: str, text: str) -> Event:
    """What goes on for a step, when that is neither a tool call nor a check."""
    return _event("activity", step, text)


def turn_ended(step: str, said: str, feedback: list[str]) -> Event:
    """The agent's final message, and the feedback that it will get."""
    return _event("turn_ended", step, "the turn ended", said=said.strip(), feedback=list(feedback))


def needs_masking(event: Event) -> bool:
    """Whether the event comes with a new environment, or has text that gets shortened."""
    if event["kind"] == "turn_ended":
        return len(str(event["said"])) > MOST_WORDS_KEPT
    return event["kind"] in ("start", "rejected", "ended", "told")


def as_kept(event: Event) -> Event:
    """The agent's words are shortened this late so that masking sees them whole."""
    if not event.get("said"):
        return event
    said = both_ends(str(event["said"]), MOST_WORDS_KEPT)
    return event | {"said": said, "text": f"the agent said: {shortened(one_line(said), 200)}"}


def baseline_started() -> Event:
    return _event("baseline_started", "", "Running the checks once before any work begins…")


def commit_noted(step: str, sha: str) -> Event:
    text = f"go-loop noted commit {sha[:7]} for story {tagged(step)}."
    return _event("commit", step, text, commit=sha)


def check_started(command: str) -> Event:
    return _event("check_started", "", f"running {command}", command=command)


def check_ended(check: Check) -> Event:
    advice = "; raise --verify-timeout if it needs longer" if check.timed_out else ""
    text = f"{check.name}: {check.outcome} ({check.seconds:g}s){advice}"
    return _event("check", "", text, **check.as_data("seconds", "log"))


def passed(step: str, verdict: str, commits: list[str]) -> Event:
    return _event("passed", step, verdict, commits=commits)


def answered(step: str, text: str) -> Event:
    return _event("answered", step, text)


def rejected(step: str, text: str, reasons: list[str]) -> Event:
    return _event("rejected", step, text, reasons=reasons)


def snagged(step: str, case: str, summary: str, reason: str) -> Event:
    return _event("snag", step, f"{summary}: {reason}", case=case, reason=reason)


def advised(step: str, case: str, source: str) -> Event:
    text = f"case {case} has advice from the {source}"
    return _event("advice", step, text, case=case, source=source)


def parked(step: str, reason: str) -> Event:
    return _event("parked", step, f"story {tagged(step)} is parked: {reason}")


def overruled(step: str, status: Literal["skipped", "accepted", "reopened"]) -> Event:
    return _event(status, step, f"story {tagged(step)} was {status} by the person")


def added(step: str, title: str, added_by: str) -> Event:
    return _event("added", step, f"story {tagged(step)} was added by {added_by}: {title}")


def held(step: str, edit: str) -> Event:
    text = f"story {tagged(step)} is held until `go-loop reload`, since it was {edit} in the plan"
    return _event("held", step, text, edit=edit)


def told(words: str) -> Event:
    return _event("told", "", f"the person says: {words}")


def waiting(seconds: float, cause: str) -> Event:
    text = f"trying again in {duration(seconds)}, after {cause}"
    return _event("waiting", "", text, seconds=seconds, cause=cause)


def waiting_for_reset(seconds: float, cause: str) -> Event:
    text = f"waiting {duration(seconds)}: {cause}"
    return _event("waiting", "", text, seconds=seconds, cause=cause)


def ended(status: str, reason: str) -> Event:
    text = f"{status}: {reason}" if reason else status
    return _event("ended", "", text, status=status, reason=reason)
