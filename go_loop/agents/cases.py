"""The cases that a person can answer: this repository's, and their background agents'."""

import time
from collections.abc import Iterator

from go_loop.agents import roster
from go_loop.engine.errors import Refusal
from go_loop.engine.remedies import way_on
from go_loop.engine.run import Run
from go_loop.engine.transitions import goes_on_after_advice
from go_loop.runs.handle import RunHandle
from go_loop.runs.lookup import is_live
from go_loop.snags.cases import Case, cases_of
from go_loop.store.records import Records


def all_cases(here: Records) -> Iterator[tuple[RunHandle, Case]]:
    stores = {agent.records.store: agent.records for agent in roster.everyone()}
    stores[here.store] = here
    for records in stores.values():
        for run in records.newest_first():
            handle = RunHandle(records, run)
            for case in cases_of(handle.folder):
                yield handle, case


def find_case(here: Records, case_id: str) -> tuple[RunHandle, Case]:
    for handle, case in all_cases(here):
        if case.id == case_id:
            return handle, case
    raise Refusal(f"There is no case {case_id}. `go-loop snag list` shows them.")


def after_advice(run: Run) -> str:
    """A sentence that says the loop will pick the advice up, or how to make it do so."""
    goes_on = is_live(run)
    way = way_on(run)
    if run.holder.driver == "agent":
        agent = next((each for each in roster.everyone() if each.run_id == run.id), None)
        if agent:
            goes_on = not agent.paused and (goes_on or goes_on_after_advice(run, time.time()))
        else:
            goes_on = False
            way = f"go-loop resume {run.id}"
    return "Advice given. " + ("The loop will take it up." if goes_on else f"To go on: {way}")
