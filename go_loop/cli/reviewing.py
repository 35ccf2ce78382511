"""`go-loop review`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from go_loop.cli.output import PATH_OR_TEXT, json_option, records_here, say, show
from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.events import Event
from go_loop.engine.evidence import verdicts_in
from go_loop.engine.run import Run
from go_loop.engine.text import counted, tagged
from go_loop.options.flags import START_OPTIONS
from go_loop.options.purposes import GroupedHelp
from go_loop.options.request import from_values
from go_loop.runs import lookup
from go_loop.runs.kinds import kind_of
from go_loop.runs.lifecycle import preview
from go_loop.runs.plan.branch_review import BranchReview, review_branch
from go_loop.store.secrets import secrets_of
from go_loop.system.stopping import on_signals, was_signalled

_SETTINGS = (
    "unit",
    "reviewer",
    "review_model",
    "review_cmd",
    "max_usd",
    "verify_timeout",
    "trust_issue",
)


@click.command(
    cls=GroupedHelp, params=[option for option in START_OPTIONS if option.name in _SETTINGS]
)
@click.argument("plan", type=PATH_OR_TEXT, required=False)
@click.option("--base", metavar="REF", help="Where the branch began. Default: the default branch.")
@json_option
def review(plan: str | None, base: str | None, as_json: bool, **values: Any) -> None:
    """Have a model read this branch against a plan. It changes nothing.

    It also reviews each done story that has had no review. With no PLAN, it takes that of the
    latest run. Exit status 2 means that something is unmet, and 1 that there was no verdict.

    \b
    Example:
      go-loop review TODO.md --base origin/main
    """
    run = _draft(plan, values)

    def announce(event: Event) -> None:
        say(str(event["text"]), err=True)

    try:
        found = review_branch(run, base or "", on_signals(), announce)
    except Interrupted:
        sys.exit(130 if was_signalled() else 1)  # Otherwise max_usage has put it off.
    secrets = secrets_of(run, records_here().folder(run.id))  # CI publishes what this prints.
    lines = [secrets.mask(line) for line in _in_words(found)]
    show(secrets.mask_all(_as_data(found)), "\n".join(lines), as_json)
    if found.has_unmet:
        sys.exit(2)
    sys.exit(1 if found.problems else 0)


def _draft(plan: str | None, values: dict[str, Any]) -> Run:
    if not plan:
        last = next(lookup.runs_in_this_tree(records_here()), None)
        if not last or not kind_of(last).stories(last):
            raise Refusal("Name the plan to review against, as in `go-loop review TODO.md`.")
        plan = last.plan.origin.url if last.plan.origin else last.plan.path
        values["unit"] = values["unit"] or last.plan.unit or None
    run = preview.of(from_values("", {**values, "prd": plan}, Path.cwd()), trust_log=True)
    if not kind_of(run).stories(run):
        raise Refusal("review takes a plan of stories.")
    return run


def _in_words(found: BranchReview) -> list[str]:
    lines = []
    for step_id, evidence in found.stories.items():
        doubts = verdicts_in([evidence], "unmet", "unclear")
        lines += [f"Story {tagged(step_id)}: {verdict.in_words()}" for verdict in doubts]
    lines += [gap.in_words() for gap in found.gaps]
    lines += found.problems
    outcome = "NO VERDICT" if found.problems else "OK"
    if found.has_unmet:
        outcome = "UNMET"
    stories = f"the criteria of {len(found.stories)} of its stories were read"
    return [*lines, f"{outcome}: {counted(len(found.gaps), 'gap')} in the plan; {stories}."]


def _as_data(found: BranchReview) -> dict[str, Any]:
    stories = []
    for step_id, evidence in found.stories.items():
        criteria = [verdict.as_data() for verdict in evidence.verdicts]
        stories.append({"id": step_id, "criteria": criteria})
    return {
        "ok": not found.has_unmet and not found.problems,
        "base": found.change.base or None,
        "head": found.change.head,
        "gaps": [asdict(gap) for gap in found.gaps],
        "stories": stories,
        "problems": found.problems,
        "usd": round(sum(usage.usd for usage in found.costs), 6),
    }
