"""The statuses of a run and of a step, and every change between them."""

from collections.abc import Mapping
from typing import Literal, TypeVar, get_args

RunStatus = Literal[
    "running", "complete", "paused", "blocked", "stuck", "out_of_budget", "cancelled", "interrupted"
]
StepStatus = Literal["pending", "active", "parked", "passed", "inherited", "accepted", "skipped"]
Status = TypeVar("Status", RunStatus, StepStatus)

OPEN: tuple[StepStatus, ...] = ("pending", "active", "parked")
DONE: tuple[StepStatus, ...] = ("passed", "inherited", "accepted")
SETTLED: tuple[StepStatus, ...] = (*DONE, "skipped")

RUN_TRANSITIONS: dict[RunStatus, set[RunStatus]] = {
    "running": set(get_args(RunStatus)),
    "complete": {"paused"},  # When the person reopens a story.
    "paused": {"running", "cancelled"},
    "blocked": {"running"},
    "stuck": {"running"},
    "out_of_budget": {"running"},
    "cancelled": {"running"},
    "interrupted": {"running"},
}
STEP_TRANSITIONS: dict[StepStatus, set[StepStatus]] = {
    "pending": {"active", *SETTLED},
    "active": {"parked", *SETTLED},
    "parked": {"pending", "active", "inherited", "accepted", "skipped"},
    "passed": {"pending", "accepted", "skipped"},
    "inherited": {"pending"},
    "accepted": {"pending"},
    "skipped": {"pending"},
}


def transition(table: Mapping[Status, set[Status]], old: Status, new: Status) -> Status:
    if new != old and new not in table[old]:
        raise ValueError(f"a status cannot change from {old} to {new}")
    return new
