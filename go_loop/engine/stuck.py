"""The guard against a loop that goes round without getting anywhere."""

import re
import zlib

from go_loop.engine.order import ready_without
from go_loop.engine.plan import Step
from go_loop.engine.progress import Progress
from go_loop.engine.rules import rules_of
from go_loop.engine.run import Run
from go_loop.engine.turn import Turn

SILENT_LIMIT = 3  # Claude Code silently ends the turn after 8, so this has to be well below that.
MOST_SEND_BACKS = 2  # By the reviewer.
# What differs between two runs of the same failure.
_NOISE = (
    r"\S+\.log\b|\S*/te?mp\S*|0x[0-9a-f]+|\b(?!\d+\b)[0-9a-f]{7,}\b|\d+(?::\d+)+(?:\.\d+)?"
    r"|(?<![\d.])[\d.]+ ?(?:m?s|seconds?)\b|duration_ms:? [\d.]+|\b[12]\d{9}[\d.]*(?! bytes)\b"
)


def observe(
    run: Run, progress: Progress, turn: Turn, fingerprint: str, rejection: list[str]
) -> None:
    streaks = progress.turns.streaks
    same_files = bool(fingerprint) and fingerprint == progress.turns.fingerprint
    streaks.unchanged = streaks.unchanged + 1 if same_files else 0
    streaks.silent = streaks.silent + 1 if turn.used_tools is False else 0
    progress.turns.fingerprint = fingerprint
    streaks.turns += 1
    if rejection:
        # The patterns take quadratic time within a word, so long words are cut.
        text = re.sub(_NOISE, "", " ".join(word[-200:] for word in " ".join(rejection).split()))
        text = rules_of(run).same_failure(text)
        failure = f"{zlib.crc32(text.encode(errors='replace')):08x}"
        streaks.rejected = streaks.rejected + 1 if failure == streaks.failure else 1
        streaks.failure = failure


def why_stuck(run: Run, progress: Progress) -> str:
    limit = run.settings.stuck_after
    streaks = progress.turns.streaks
    if streaks.unmet_reviews > MOST_SEND_BACKS:
        return f"the reviewer has sent it back {MOST_SEND_BACKS} times, and still objects"
    if not limit:
        return ""
    if streaks.silent >= SILENT_LIMIT:
        return f"{streaks.silent} iterations in a row with no tool call"
    return rules_of(run).why_stuck(streaks, limit)


def holds_up_others(run: Run, step: Step) -> bool:
    """Whether the story has had its --max-attempts, and parking it would let another begin."""
    if run.steps[step.id].turns.streaks.turns < run.settings.max_attempts:
        return False
    return any(run.steps[other.id].status == "pending" for other in ready_without(run, step))
