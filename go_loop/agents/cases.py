"""The cases that a person can answer: this repository's, and their background agents'."""

import time
from collections.abc import Iterator

from go_loop.agents import roster
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Run
from go_loop.engine.summaries import way_on
from go_loop.engine.transitions import goes_on_after_advice
from go_loop.runs.lookup import is_live
from go_loop.snags.cases import Case, cases_of
from go_loop.store.records import Records


def all_cases(here: Records) -> Iterator[tuple[Records, Run, Case]]:
    stores = {each.store: each for each in [*(a.records for a in roster.everyone()), here]}
    for records in stores.values():
        for run in records.newest_first():
            yield from ((records, run, case) for case in cases_of(records, run))


def find_case(here: Records, case_id: str) -> tuple[Records, Run, Case]:
    for found in all_cases(here):
        if found[2].id == case_id:
            return found
    raise Refusal(f"There is no case {case_id}. `go-loop snag list` shows them.")


def after_advice(run: Run) -> str:
    """A sentence that says the loop will pick the advice up, or how to make it do so."""
    goes_on, way = is_live(run), way_on(run)
    if run.holder.driver == "agent":
        agent = next((each for each in roster.everyone() if each.run_id == run.id), None)
        if agent:
            goes_on = not agent.paused and (goes_on or goes_on_after_advice(run, time.time()))
        else:
            goes_on, way = False, f"go-loop resume {run.id}"
    return "Advice given. " + ("The loop will take it up." if goes_on else f"To go on: {way}")
