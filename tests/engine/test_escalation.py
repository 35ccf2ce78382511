import pytest

from go_loop.engine import transitions
from go_loop.engine.decide import decide
from go_loop.engine.escalation import model_for
from go_loop.engine.evidence import Check
from go_loop.engine.summaries import verdict
from go_loop.engine.turn import Turn
from tests.support.runs import begun, run_of, verdict_on

RED = {"own": Check("pytest", False, 1, output="assert 1 == 2")}
IDLE = {"claimed": False, "commits": []}


def started(driver="headless", **settings):
    return begun(run_of(driver=driver, **{"model": "weak", "escalate_to": "strong"} | settings))


def models_until_snag(run, step, claim, message=""):
    """The model of each turn, when every turn ends in the same way."""
    progress = run.steps[step.id]
    models = []
    while len(models) < 6:
        models.append(progress.turns.model)
        turn = Turn(message)
        decide(run, turn, [verdict_on(run, step, turn, **claim)], "same", 101)
        if progress.snag.kind:
            break
        transitions.begin_turn(run, step, 101)
    return " ".join(models)


@pytest.mark.parametrize(
    ("settings", "claim", "models"),
    [
        ({}, RED, "weak weak strong strong strong"),
        ({"stuck_after": 2}, RED, "weak weak strong"),
        ({"stuck_after": 1}, RED, "weak strong"),
        ({"stuck_after": 2}, IDLE, "weak weak weak strong"),
        ({"stuck_after": 0, "max_attempts": 5}, IDLE, "weak weak weak weak strong strong"),
        ({"stuck_after": 2, "escalate_to": ""}, RED, "weak weak"),
        ({"stuck_after": 2, "escalate_to": "weak"}, RED, "weak weak"),
    ],
)
def test_the_stronger_model_comes_before_a_snag(settings, claim, models):
    assert models_until_snag(*started(**settings), claim) == models


def test_a_blocked_story_is_not_escalated():
    run, step = started(max_attempts=2)
    assert models_until_snag(run, step, IDLE, "<blocked>no key</blocked>") == "weak"


def test_a_session_keeps_its_model_and_its_snags():
    run, step = started("session", stuck_after=2)
    models_until_snag(run, step, RED)
    assert run.steps["1"].turns.attempts == 2


def test_a_resume_can_escalate_a_stuck_story_at_once_and_no_other():
    run, step = started(escalate_to="")
    step.model = "its own"
    models_until_snag(run, step, IDLE)
    run.settings.escalate_to = "strong"
    assert [model_for(run, each) for each in run.plan.steps] == ["strong", "weak", "weak"]


def test_the_model_that_passed_it_is_the_one_whose_turn_it_was():
    run, step = started()
    run.steps["1"].turns.is_hard = True  # As when its checks pass once the workers are idle.
    decide(run, Turn(), [verdict_on(run, step, Turn())], "", 101)
    assert "passed by weak" in verdict(run, step)
