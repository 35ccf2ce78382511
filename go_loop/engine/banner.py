"""What a start shows: where the commits go, the limits, and every check that will be run."""

from go_loop.engine import final_review
from go_loop.engine.order import remaining
from go_loop.engine.reading import may_be_undone, outline_in_words
from go_loop.engine.run import Run
from go_loop.engine.settings import Settings
from go_loop.engine.text import counted, duration, joined, some
from go_loop.engine.verdict import Description

# What a setting means where it is not at its default. The others are told by the line of the
# check or the permission that they change, or matter too little.
_IN_WORDS = {
    "story": "only story {}",
    "once": "pause after one iteration",
    "jobs": "{} stories at a time",
    "independent": "stories in any order",
    "keep_going": "go on past a blocked story",
    "model": "model {}",
    "effort": "effort {}",
    "escalate_to": "{} for a story that is sent back twice",
    "profile": "profile {}",
    "workspace": "workspace {}",
    "completion_promise": "ends on the promise {}",
    "strict": "no waivers",
    "require_evidence": "every story needs a proof or a review",
    "no_proof": "no proofs",
    "no_tests": "no tests required",
    "allow_known_failures": "tests that already fail may go on failing",
    "ignore_dirty": "{} may stay uncommitted",
    "setup": "each worktree is set up with {}",
    "max_attempts": "{} attempts a story",
}


def opening(run: Run, gates: Description, resumed: bool) -> str:
    title = run.plan.title
    if run.plan.has_stories:
        title += f", {len(remaining(run))} of {len(run.plan.steps)} stories to do"
    if run.plan.unit and not run.plan.outline:
        title += f", one for each {run.plan.unit}"
    heading = f"go-loop {'resumed' if resumed else 'started'} run {run.id}: {title}"
    lines = [heading, _branch(run), _limits(run), _choices(run.settings)]
    if not resumed:
        lines += outline_in_words(run.plan)
    lines += may_be_undone(run)
    return joined("\n", *lines, *check_lines(run, gates))


def _branch(run: Run) -> str:
    if not run.branch:
        return ""
    if run.branch.name:
        return f"Commits go to branch {run.branch.name}."
    return "Commits go to no branch, since HEAD is detached. `git switch -c NAME` makes one."


def _limits(run: Run) -> str:
    settings, usual = run.settings, Settings()
    limits = [
        counted(settings.max_iterations, "tick" if run.holder.driver == "agent" else "iteration"),
        duration(settings.max_minutes * 60) if settings.max_minutes else "",
        f"${settings.max_usd:g}" if settings.max_usd else "",
        f"{settings.max_usage:g}% of the subscription" if settings.max_usage else "",
    ]
    if settings.iteration_timeout != usual.iteration_timeout:
        limits.append(f"{duration(settings.iteration_timeout)} for a turn")
    if settings.verify_timeout != usual.verify_timeout:
        limits.append(f"{duration(settings.verify_timeout)} for a claim's checks")
    if not settings.stuck_after:
        limits.append("no stop when stuck")
    elif settings.stuck_after != usual.stuck_after:
        limits.append(f"{counted(settings.stuck_after, 'turn')} with no progress")
    return f"Limits: {joined(', ', *limits)}."


def _choices(settings: Settings) -> str:
    usual = Settings()
    chosen = [
        words.format(", ".join(value) if isinstance(value, list) else value)
        for name, words in _IN_WORDS.items()
        if (value := getattr(settings, name)) != getattr(usual, name)
    ]
    return f"Settings: {'; '.join(chosen)}." if chosen else ""


def _final_review(run: Run) -> list[str]:
    mode = final_review.mode_of(run)
    if mode == "never":
        return []
    gaps = "Its gaps are listed for you."
    if mode == "fix":
        gaps = (
            f"Up to {final_review.MOST_FOLLOW_UPS} gaps become follow-up stories, in at most "
            f"{final_review.MOST_ROUNDS} rounds, each with a further reading."
        )
    reading = f"{run.settings.reviewer_in_words} reads the whole plan at the end"
    return [f"Final review: {reading}. {gaps} --final-review never turns this off."]


def check_lines(run: Run, gates: Description) -> list[str]:
    lines = [*gates.for_person, *_final_review(run)]
    if prose := run.plan.not_run + [text for step in remaining(run) for text in step.not_run]:
        lines.append(f"Shown to the agent, not run: {some(list(dict.fromkeys(prose)), 8)}")
    return lines or ["Checks: none."]
