from typing import get_args

import pytest

from go_loop.engine.contract import adopt
from go_loop.engine.statuses import RUN_TRANSITIONS, STEP_TRANSITIONS, RunStatus, StepStatus
from tests.support.runs import run_of

TRIED, IN_WORKTREE, CLEARED, BY_PERSON = "tried", "in a worktree", "cleared by us", "by the person"


@pytest.mark.parametrize(
    ("status", "history", "in_file", "trusted", "expected"),
    [
        ("pending", [], "open", True, "pending"),
        ("pending", [], "done", True, "inherited"),
        ("pending", [], "done", False, "pending"),
        ("pending", [CLEARED], "done", True, "pending"),
        ("pending", [], "skipped", False, "skipped"),
        ("active", [TRIED], "done", True, "active, to be checked"),
        ("active", [TRIED, IN_WORKTREE], "done", True, "inherited"),
        ("active", [TRIED], "skipped", True, "skipped"),
        ("parked", [TRIED], "done", True, "active, to be checked"),
        ("parked", [TRIED], "open", True, "parked"),
        ("passed", [TRIED], "done", False, "passed"),
        ("passed", [TRIED], "open", True, "pending"),
        ("inherited", [], "open", False, "pending"),
        ("accepted", [BY_PERSON], "open", True, "pending"),
        ("skipped", [], "open", True, "pending"),
        ("skipped", [], "skipped", True, "skipped"),
        ("skipped", [BY_PERSON], "open", True, "skipped"),
        (None, [], "open", False, "pending"),
        (None, [], "done", True, "inherited"),
        (None, [], "done", False, "pending"),
        (None, [], "skipped", False, "skipped"),
    ],
)
def test_adopting_the_file(status, history, in_file, trusted, expected):
    run = run_of(ids=("1", "2") if status else ("2",))
    if status:
        progress = run.steps["1"]
        progress.status, progress.turns.attempts = status, history.count(TRIED)
        progress.worktree.path = "/w" if IN_WORKTREE in history else ""
        progress.snag.reason = "on the person's word" if BY_PERSON in history else ""
        run.ending.set_back = ["1"] if CLEARED in history else []
    done, skipped = ({"1"} if in_file == state else set() for state in ("done", "skipped"))
    adopt(run, run_of(ids=("1",)).plan, done, skipped, trusted)
    [(step_id, progress)] = run.steps.items()
    to_be_checked = ", to be checked" if progress.turns.unjudged else ""
    assert (step_id, progress.status + to_be_checked) == ("1", expected)


@pytest.mark.parametrize(
    ("table", "statuses"), [(RUN_TRANSITIONS, RunStatus), (STEP_TRANSITIONS, StepStatus)]
)
def test_every_status_has_its_row_and_can_be_reached(table, statuses):
    assert set(table) == set().union(*table.values()) == set(get_args(statuses))


def test_a_complete_run_stays_complete():
    run = run_of()
    run.move_to("complete")
    with pytest.raises(ValueError, match="from complete to running"):
        run.move_to("running")
