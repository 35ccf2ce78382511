"""What follows from a turn: the step passes, goes back to the agent, or has hit a snag.

A re-feed passes through here, so what settles a step is imported on demand.
"""

from go_loop.engine import events, stuck, tags
from go_loop.engine.escalation import escalate_if_due
from go_loop.engine.evidence import verdicts_in
from go_loop.engine.messages import cut_short
from go_loop.engine.plan import Step
from go_loop.engine.position import not_done
from go_loop.engine.progress import Turns
from go_loop.engine.rules import rules_of
from go_loop.engine.run import Run
from go_loop.engine.text import both_ends, first_line, one_line, shortened, some
from go_loop.engine.transitions import end_turn
from go_loop.engine.turn import MAX_TAG_CHARACTERS, Turn
from go_loop.engine.turn_ending import Ending, ending_of, why_it_cannot
from go_loop.engine.verdict import Verdict, missing, passes

MAX_NOTES = 20
MOST_LAST_WORDS = 1500  # In characters, as is the next.
MOST_ATTENTION = 1000


def decide(run: Run, turn: Turn, verdicts: list[Verdict], fingerprint: str, now: float) -> None:
    """The first verdict is on the step under way. Any others are further stories that passed."""
    verdict = verdicts[0]
    progress = run.steps[verdict.step.id]
    end_turn(progress, now)
    progress.turns.unjudged = False
    if turn.counted and not turn.failure:
        progress.turns.outages = 0
        progress.turns.crashes = 0
    run.budget.retry_at = 0
    _keep_for_later(progress.turns, turn)
    _keep_notes(run, verdict.step, turn)
    if passes(run, turn, verdict):
        from go_loop.engine.acceptance import accept

        for each in verdicts:
            run.events.append(events.turn_ended(each.step.id, turn.message, []))
            run.steps[each.step.id].turns.model = progress.turns.model
            accept(run, each, turn.said("waiver"))
        run.final_passed = bool(run.settings.verify_final) and verdicts[-1].finishes_plan
        return
    if verdict.result.answers and not verdict.result.objections and not turn.said("blocked"):
        from go_loop.engine.answers import record_answer

        run.events.append(events.turn_ended(verdict.step.id, turn.message, []))
        record_answer(run, verdict)
        return
    rejection = _send_back(run, turn, verdict)
    promise = "" if rejection else rules_of(run).promise
    if miss := tags.near_miss(turn.message, promise):
        progress.feedback.append(miss)
    if turn.failure and turn.failure.kind == "refused":
        progress.feedback.append(cut_short(turn.failure.cause))
    if turn.counted:
        progress.turns.send_backs += bool(rejection)
        stuck.observe(run, progress, turn, fingerprint, rejection)
        _look_for_snag(run, verdict.step, turn)


def _keep_for_later(turns: Turns, turn: Turn) -> None:
    """A fresh agent gets the last words. The person gets the rest, once the step has passed."""
    turns.last_words = both_ends(turn.message.strip(), MOST_LAST_WORDS) or turns.last_words
    attention = [shortened(one_line(text), MOST_ATTENTION) for text in turn.contents("attention")]
    turns.attention = list(dict.fromkeys([*turns.attention, *attention]))[-MAX_NOTES:]
    turns.denied = list(dict.fromkeys([*turns.denied, *turn.denied]))[-MAX_NOTES:]


def _keep_notes(run: Run, step: Step, turn: Turn) -> None:
    notes = [note[:MAX_TAG_CHARACTERS] for note in turn.contents("note")]
    if rules_of(run).notes_are_progress and not set(notes) <= set(run.notes):
        run.steps[step.id].turns.fingerprint = ""
    run.notes = list(dict.fromkeys(run.notes + notes))[-MAX_NOTES:]


def _send_back(run: Run, turn: Turn, verdict: Verdict) -> list[str]:
    """Set the feedback for the next turn, and return it if a claim was rejected."""
    step = verdict.step
    found = verdict.result
    progress = run.steps[step.id]
    gaps = missing(run, turn, found)
    progress.feedback = [gap.text for gap in gaps]
    if any(gap.waiver_label for gap in gaps) and turn.said("waiver"):
        progress.feedback.append("This run is --strict: it accepts no waiver.")
    progress.turns.unfinished_commits = [commit.sha for commit in verdict.commits]
    run.events.append(events.turn_ended(step.id, turn.message, progress.feedback))
    if found.checks:  # A case shows the last failure.
        progress.result.checks = list(found.checks)
    judging = [each for each in found.evidence if each.judges_criteria]
    if judging:  # The next look at the criteria starts from this one.
        progress.result.evidence = judging
        progress.turns.streaks.unmet_reviews += bool(verdicts_in(judging, "unmet"))
    if gaps and (verdict.checked or found.objections):
        reasons = [first_line(text) for text in progress.feedback]
        run.events.append(events.rejected(step.id, not_done(run, step), reasons))
        run.log(step.id, "FAILED", " ".join(reasons))
    return progress.feedback if verdict.claimed or found.objections else []


def _look_for_snag(run: Run, step: Step, turn: Turn) -> None:
    progress = run.steps[step.id]
    reason = turn.said("blocked")
    if turn.denied and (reason or progress.turns.streaks.unchanged):
        denied = some(list(dict.fromkeys(turn.denied)), 10)
        reason = f"{reason or 'nothing changed'}; these were denied: {denied}"
    if turn.failure:  # It was cut short, so it shows nothing about being stuck.
        if ending_of(turn.failure, progress.turns) is Ending.STORY_CANNOT:
            progress.snag.kind, progress.snag.reason = "blocked", why_it_cannot(turn.failure)
    elif reason:
        progress.snag.kind, progress.snag.reason = "blocked", reason
    elif reason := stuck.why_stuck(run, progress):
        progress.snag.kind, progress.snag.reason = "stuck", reason
    escalate_if_due(run, step)
    if progress.snag.kind:  # The reason is confidential, and the log gets committed.
        run.log(step.id, "BLOCKED", f"{progress.snag.kind}; `go-loop snag list` has its case")
