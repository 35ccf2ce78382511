"""How a turn ended, and that no series of endings outlasts the budget."""

from contextlib import contextmanager, suppress
from itertools import cycle
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from go_loop.engine import transitions
from go_loop.engine.decide import decide
from go_loop.engine.errors import Interrupted
from go_loop.engine.order import current
from go_loop.engine.progress import Turns
from go_loop.engine.turn import Failure, FailureKind, Turn
from go_loop.engine.turn_ending import MOST_FAILURES, MOST_OUTAGES, Ending, ending_of
from go_loop.engine.verdict import Verdict
from go_loop.runs.loop.closing import close_turn
from tests.support.runs import run_of

OUTAGE = Failure("outage", "529")
LATE_OUTAGE = Failure("outage", "529", after_work=True)
REFUSAL = Failure("refused", "no", after_work=True)
CRASH = Failure("crash", "400")
NO_LOGIN = Failure("needs_person", "401")


@pytest.mark.parametrize(
    ("failure", "failures_before", "ending"),
    [
        (None, 2, Ending.WORKED),
        (OUTAGE, 2, Ending.OUTAGE),
        (LATE_OUTAGE, 2, Ending.WORKED),
        (NO_LOGIN, 0, Ending.CANNOT_WORK),
        (CRASH, 1, Ending.WORKED),
        (CRASH, 2, Ending.CANNOT_WORK),
        (REFUSAL, 1, Ending.WORKED),
        (REFUSAL, 2, Ending.STORY_CANNOT),
    ],
)
def test_the_ending(failure, failures_before, ending):
    assert ending_of(failure, Turns(crashes=failures_before)) is ending


class Loop:
    """A driver and its handle, for a run in memory."""

    def __init__(self, mode="prd", **settings):
        self.run = run_of(mode, needs={}, driver="headless", **settings)
        self.turns, self.waits = [], []

    def remark(self, text, step_id):
        pass

    @contextmanager
    def edit_as_holder(self):
        if not self.run.running:
            raise Interrupted
        yield self.run

    def play(self, *moves):
        """Each move is a failure or None, and whether the work is done. They repeat."""
        for failure, is_done in cycle(moves):
            transitions.conclude(self.run, 100)
            if not self.run.running:
                break
            assert len(self.turns) < 1000, "the run does not end"
            with suppress(Interrupted):
                self._take_turn(current(self.run), Turn(failure=failure), is_done)
        return self

    def _take_turn(self, step, turn, is_done):
        transitions.begin_turn(self.run, step, 100)
        if self.run.steps[step.id].status == "pending":
            transitions.take_up(self.run, step)
        self.turns.append(turn)

        def judge():
            verdict = Verdict(step, claimed=is_done)
            decide(self.run, turn, [verdict], f"files {len(self.turns)}", 100)
            if self.run.steps[step.id].snag.kind:
                transitions.park(self.run, step, [])

        self.waits.append(close_turn(self, step, turn, judge))


FAILURES = st.builds(
    Failure,
    kind=st.sampled_from(get_args(FailureKind)),
    cause=st.just("why"),
    after_work=st.booleans(),
    resets_at=st.sampled_from([0, 1e12]),
    had_answer=st.booleans(),
)
MOVES = st.lists(st.tuples(st.none() | FAILURES, st.booleans()), min_size=1, max_size=8)


@given(MOVES, st.sampled_from(["prd", "generic"]), st.integers(1, 8))
def test_no_endings_outlast_max_iterations_with_paid_work(moves, mode, most):
    loop = Loop(mode, max_iterations=most).play(*moves)
    paid = [turn for turn in loop.turns if not turn.failure or turn.failure.after_work]
    assert len(paid) <= loop.run.budget.spent.iterations <= most


def test_an_outage_that_never_ends_costs_no_iteration_and_blocks():
    loop = Loop().play((OUTAGE, False))
    assert len(loop.turns) == MOST_OUTAGES + 1
    assert loop.run.budget.spent.iterations == 0
    assert loop.run.status == "blocked"


def test_outages_after_work_back_off_and_the_last_turn_waits_for_nothing():
    loop = Loop(max_iterations=4, retry_wait=10).play((LATE_OUTAGE, False))
    assert loop.waits == [10, 20, 40, 0]
    assert loop.run.status == "out_of_budget"


def test_a_turn_that_ends_well_clears_the_failures_before_it():
    loop = Loop(max_iterations=9).play((CRASH, False), (CRASH, False), (None, False))
    assert loop.run.status == "out_of_budget"


def test_each_refused_story_gets_its_own_tries():
    loop = Loop().play((REFUSAL, False))
    assert len(loop.turns) == 3 * MOST_FAILURES


def test_work_that_is_done_passes_however_its_turn_ended():
    loop = Loop().play((CRASH, False), (CRASH, False), (CRASH, True))
    assert loop.run.status == "complete"
