"""The commands that examine a plan without starting it."""

import sys
from pathlib import Path
from typing import Any

import click

from go_loop.cli.output import PATH_OR_TEXT, json_option, say, show
from go_loop.cli.terminal import console, table
from go_loop.engine.banner import check_lines
from go_loop.engine.errors import Refusal
from go_loop.engine.events import Event
from go_loop.engine.evidence import Check
from go_loop.engine.order import current, remaining
from go_loop.engine.reading import doubts_in_words, may_be_undone, outline_in_words
from go_loop.engine.run import Run
from go_loop.engine.summaries import evidence_in_words
from go_loop.gates.registry import describe_gates
from go_loop.options.flags import START_OPTIONS
from go_loop.options.request import Request, from_values
from go_loop.plans.source import NoSteps
from go_loop.runs.kinds import kind_of
from go_loop.runs.lifecycle import preview
from go_loop.runs.plan import audit, plan_log


def _options(*names: str) -> list[click.Parameter]:
    return [option for option in START_OPTIONS if option.name in names]


def _request(file: str, values: dict[str, Any]) -> Request:
    is_goal = file.lower().endswith(".toml")
    target, named = ("@" + file, values) if is_goal else ("", {**values, "prd": file})
    return from_values(target, named, Path.cwd())


def _preview(file: str, values: dict[str, Any], trust_log: bool = False) -> Run:
    try:
        return preview.of(_request(file, values), trust_log)
    except NoSteps as no_steps:
        raise NoSteps(f"{no_steps} `go-loop plan --ask` has a model find them.") from no_steps


def _as_last_run(file: str, values: dict[str, Any]) -> Run:
    """Read with the unit of the latest run, whose stories the log's rows are about."""
    log = plan_log.log_beside(_request(file, values).target)
    unit = values["unit"] or plan_log.last_unit(log)
    run = _preview(file, values | {"unit": unit or None}, trust_log=True)
    # Only a reading can tell where the log of a plan outside the repository is.
    if run.plan.unit and not unit and (unit := plan_log.last_unit(run.plan.log)):
        return _preview(file, values | {"unit": unit}, trust_log=True)
    return run


def _announce(event: Event) -> None:
    if event["kind"] != "check_started":
        say(str(event["text"]), err=True)


def _as_data(checks: list[Check]) -> list[dict[str, Any]]:
    return [check.as_data("output") for check in checks]


def _story_line(story: dict[str, Any]) -> str:
    history = "commit" if story["verdict"] == "verified" else story["verdict"]
    commit = (story["commit"] or "")[:7]
    return f"{story['id']}: {evidence_in_words(story['evidence'])} · {history} {commit}".rstrip()


def _how_it_was_read(run: Run) -> list[str]:
    plan = run.plan
    lines = outline_in_words(plan)
    if plan.unit and not plan.outline:
        lines.append(f"Unit: {plan.unit} (--unit chooses task, section or file).")
    if plan.unit and any(step.has_no_mark for step in plan.steps):
        lines.append(f"A story with no box is claimed by its commit. Progress is in {plan.log}.")
    if plan.left_out:
        lines.append("Not taken as work:")
    lines += [f"  line {box.line}, {box.reason}: {box.text}" for box in plan.left_out]
    if plan.other_sections and not plan.outline:
        lines.append("Sections that are in no story:")
        lines += [f"  line {s.line}, {s.reason}: {s.title}" for s in plan.other_sections]
    lines += may_be_undone(run) + doubts_in_words(plan)
    if plan.doubts:
        lines.append(
            f"A run asks a model for an outline, as --ask does now. --unit {plan.unit} accepts "
            "the reading above."
        )
    return lines


def _in_words(checks: list[Check], tested: bool) -> list[str]:
    lines = [f"`{c.name}` {c.outcome}." if c.passed else c.failure for c in checks]
    return lines if tested else [*lines, "No tests were run."]


@click.command(
    params=[
        *_options("unit", "verify", "verify_timeout", "junit", "no_tests", "independent"),
        *_options("reviewer", "review_model", "review_cmd", "max_usd"),
        *_options("trust_issue", "trust_bot"),
    ]
)
@click.argument("file", type=PATH_OR_TEXT)
@click.option("--check", is_flag=True, help="Also try the check commands; exit 1 if one fails.")
@click.option("--ask", is_flag=True, help="Have a model divide a Markdown plan into stories.")
@json_option
def plan(file: str, check: bool, ask: bool, as_json: bool, **values: Any) -> None:
    """Show how a plan, PRD or goal file is read.

    \b
    Example:
      go-loop plan plans/auth/prd.json --check
    """
    if ask:
        preview.ask(_request(file, values), _announce)
    run = _preview(file, values)
    data = preview.reading(run)
    checks, tested = preview.try_checks(run) if check else ([], True)
    pending = preview.try_pending(run) if check else []
    if as_json:
        results = {"results": _as_data(checks), "pending_results": _as_data(pending)}
        show(data | (results if check else {}), "", True)
    else:
        upcoming = data["next"] or "none"
        say(
            f"{data['title'].rstrip('.')}: {data['done']} of {data['total']} done, next: {upcoming}"
        )
        rows = ((s["id"], s["status"], ", ".join(s["needs"]), s["title"]) for s in data["stories"])
        console().print(table(("Id", "Status", "Needs", "Title"), rows))
        for line in _how_it_was_read(run):
            say(line)
        say(
            "\n".join(
                [*check_lines(run, describe_gates(run, remaining(run))), *_in_words(checks, tested)]
            )
        )
        for each in pending:
            hint = " (no such command)" if each.exit_status == 127 else ""
            say(f"For a story still to do: `{each.name}` {each.outcome}{hint}.")
    sys.exit(0 if all(each.passed for each in checks) else 1)


@click.command(
    params=_options(
        "unit",
        "verify",
        "verify_final",
        "verify_timeout",
        "junit",
        "no_tests",
        "require_evidence",
        "trust_issue",
    )
)
@click.argument("prd", type=PATH_OR_TEXT)
@json_option
def verify(prd: str, as_json: bool, **values: Any) -> None:
    """Confirm that done stories have commits and pass now.

    It needs the full history. Exit status 1 means that something is missing or fails.

    \b
    Example:
      go-loop verify plans/auth/prd.json
    """
    run = _as_last_run(prd, values)
    if not kind_of(run).stories(run):
        raise Refusal("verify takes a PRD. For a goal, use `go-loop plan FILE --check`.")
    stories = list(audit.evidence(run))
    checks, tested = preview.try_checks(run, final=not current(run))
    missing = [story["id"] for story in stories if story["verdict"] == "missing"]
    unproven = [story["id"] for story in stories if not story["evidence"]]
    lacks_evidence = run.settings.require_evidence and unproven
    passed = not missing and not lacks_evidence and all(each.passed for each in checks)
    lines = [*map(_story_line, stories), *may_be_undone(run), *_in_words(checks, tested)]
    if missing:
        lines.append(f"No commit in this history for: {', '.join(missing)}. Is the clone shallow?")
    count = f"{len(stories)} of {len(run.steps)} marked as done, {len(unproven)} unproven"
    lines.append(f"{'OK' if passed else 'FAILED'}: {count}.")
    data = {"ok": passed, "stories": stories, "checks": _as_data(checks), "tests_ran": tested}
    show(data, "\n".join(lines), as_json)
    sys.exit(0 if passed else 1)
