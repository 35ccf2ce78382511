"""Asking a model for the outline of a plan that the reader is not sure of."""

import tempfile
import time
from pathlib import Path

from go_loop.backends.question import Asker, Question, object_of
from go_loop.backends.registry import check_model_to_ask
from go_loop.engine import events
from go_loop.engine.budget import seconds_left, time_is_spent
from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.plan import Plan
from go_loop.engine.reading import doubts_in_words
from go_loop.engine.run import Holder, Run, Usage
from go_loop.engine.settings import Settings
from go_loop.options.request import Request
from go_loop.plans.source import NoSteps, Reading
from go_loop.runs.lifecycle.draft import bare_run, chosen_settings, draft, open_budget
from go_loop.runs.plan import outlines
from go_loop.runs.requirements import check_repository
from go_loop.store.asking import CANCELLED, asking
from go_loop.store.records import Records
from go_loop.system.stopping import Stop, never

_TEXT = {"type": "string"}
_LINE = {"type": "integer"}
_RANGE = {"first_line": _LINE, "last_line": _LINE}
_STORY = object_of({"title": _TEXT, **_RANGE, "done_line": _LINE})
_NOT_WORK = object_of({**_RANGE, "reason": _TEXT})
SCHEMA = object_of(
    {
        "stories": {"type": "array", "items": _STORY},
        "not_work": {"type": "array", "items": _NOT_WORK},
    }
)


def draft_with_no_doubts(
    records: Records, request: Request, holder: Holder, stop: Stop = never
) -> tuple[Run, list[str]]:
    """Like `draft`, but with a model's outline if the plan needs one. A cancel raises."""
    try:
        run, remarks = draft(records.place, request, holder)
    except NoSteps as no_steps:
        if request.unit:
            raise
        doubts = []
        trouble = [str(no_steps)]
    else:
        doubts = run.plan.doubts
        if not doubts:
            return run, remarks
        trouble = [
            *doubts_in_words(run.plan),
            f"`go-loop plan` shows the reading. To accept it, give --unit {run.plan.unit}.",
        ]
    try:
        check_repository(records.place.root)
        with asking(records.place) as is_cancelled:
            ask_for_outline(records, request, holder, doubts, lambda: stop() or is_cancelled())
    except Refusal as refusal:
        raise Refusal("\n".join([*trouble, f"There is no outline: {refusal}"])) from refusal
    run, remarks = draft(records.place, request, holder)
    if run.plan.doubts:
        raise Refusal("The plan changed while a model was reading it. Start again.")
    return run, remarks


def ask_for_outline(
    records: Records, request: Request, holder: Holder, doubts: list[str], stop: Stop
) -> None:
    """Ask once, and keep the answer if it fits the file. The cost goes into `request.spent`."""
    from go_loop.plans.outlined.answer import outline_from
    from go_loop.plans.outlined.page import read_page
    from go_loop.plans.outlined.prompt import outline_prompt

    page = read_page(Path(request.target))
    if not any(page.fingerprints):
        raise Refusal("the file is empty.")
    question = Question("the outline", outline_prompt(page, doubts), SCHEMA)
    run = _run_with_no_plan(records, request, holder)
    check_model_to_ask(run.settings)
    text = f"Asking for an outline of the plan: {run.settings.reviewer_in_words}."
    records.listener(events.remark(text))

    def must_stop() -> bool:
        return stop() or seconds_left(run, time.time()) <= 0

    began = time.time()
    with tempfile.TemporaryDirectory(prefix="go-loop-outline-") as logs:
        costs: list[Usage] = []
        asker = Asker(run, records.place.root, Path(logs), must_stop, records.listener, costs)
        try:
            answer = asker.ask(question)
        except Interrupted:
            if stop():
                raise Interrupted(CANCELLED) from None
            raise Refusal(f"{time_is_spent(run)}.") from None
        finally:
            request.spent += [*costs, Usage(seconds=time.time() - began)]
            if usd := sum(usage.usd for usage in costs):
                records.listener(events.remark(f"Asking for the outline cost ${usd:.2f}."))
    outlines.keep(records.place, outline_from(answer, page))


def _run_with_no_plan(records: Records, request: Request, holder: Holder) -> Run:
    """A question takes its model and its budget from a run."""
    nothing = Plan("prd", "", "", steps=[])
    chosen, _ = chosen_settings(request, nothing)
    run = bare_run(records.place, request, holder, Reading(nothing), Settings(**chosen))
    open_budget(run, request)
    return run
