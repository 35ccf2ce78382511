"""The commands that examine a plan without starting it."""

import sys
from pathlib import Path
from typing import Any

import click

from go_loop.cli.output import PATH_OR_TEXT, json_option, say, show
from go_loop.cli.terminal import console, table
from go_loop.engine.banner import check_lines
from go_loop.engine.errors import Refusal
from go_loop.engine.evidence import Check
from go_loop.engine.order import current, remaining
from go_loop.engine.run import Run
from go_loop.engine.summaries import evidence_in_words
from go_loop.gates.registry import describe_gates
from go_loop.options.flags import START_OPTIONS
from go_loop.options.request import from_values
from go_loop.runs.kinds import kind_of
from go_loop.runs.lifecycle import preview
from go_loop.runs.plan import audit, plan_log


def _options(*names: str) -> list[click.Parameter]:
    return [option for option in START_OPTIONS if option.name in names]


def _preview(file: str, values: dict[str, Any], trust_log: bool = False) -> Run:
    is_goal = file.lower().endswith(".toml")
    target, named = ("@" + file, values) if is_goal else ("", {**values, "prd": file})
    return preview.of(from_values(target, named, Path.cwd()), trust_log)


def _as_data(checks: list[Check]) -> list[dict[str, Any]]:
    return [check.as_data("output") for check in checks]


def _story_line(story: dict[str, Any]) -> str:
    history = "commit" if story["verdict"] == "verified" else story["verdict"]
    commit = (story["commit"] or "")[:7]
    return f"{story['id']}: {evidence_in_words(story['evidence'])} · {history} {commit}".rstrip()


def _how_markdown_was_read(run: Run) -> str:
    plan = run.plan
    lines = [f"Unit: {plan.unit} (--unit chooses task or section)."]
    if any(step.has_no_mark for step in plan.steps):
        lines.append(f"A story with no box is claimed by its commit. Progress is in {plan.log}.")
    if plan.left_out:
        lines.append("Not taken as work:")
    lines += [f"  line {box.line}, {box.reason}: {box.text}" for box in plan.left_out]
    return "\n".join(lines)


def _in_words(checks: list[Check], tested: bool) -> list[str]:
    lines = [f"`{c.name}` {c.outcome}." if c.passed else c.failure for c in checks]
    return lines if tested else [*lines, "No tests were run."]


@click.command(
    params=_options("unit", "verify", "verify_timeout", "junit", "no_tests", "independent")
)
@click.argument("file", type=PATH_OR_TEXT)
@click.option("--check", is_flag=True, help="Also try the check commands; exit 1 if one fails.")
@json_option
def plan(file: str, check: bool, as_json: bool, **values: Any) -> None:
    """Show how a plan, PRD or goal file is read.

    \b
    Example:
      go-loop plan plans/auth/prd.json --check
    """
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
        if run.plan.unit:
            say(_how_markdown_was_read(run))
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
        "unit", "verify", "verify_final", "verify_timeout", "junit", "no_tests", "require_evidence"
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
    run = _preview(prd, values, trust_log=True)
    if run.plan.unit and not values["unit"] and (unit := plan_log.last_unit(run)):
        run = _preview(prd, values | {"unit": unit}, trust_log=True)
    if not kind_of(run).stories(run):
        raise Refusal("verify takes a PRD. For a goal, use `go-loop plan FILE --check`.")
    stories = list(audit.evidence(run))
    checks, tested = preview.try_checks(run, final=not current(run))
    missing = [story["id"] for story in stories if story["verdict"] == "missing"]
    unproven = [story["id"] for story in stories if not story["evidence"]]
    lacks_evidence = run.settings.require_evidence and unproven
    passed = not missing and not lacks_evidence and all(each.passed for each in checks)
    lines = [*map(_story_line, stories), *_in_words(checks, tested)]
    if missing:
        lines.append(f"No commit in this history for: {', '.join(missing)}. Is the clone shallow?")
    count = f"{len(stories)} of {len(run.steps)} marked as done, {len(unproven)} unproven"
    lines.append(f"{'OK' if passed else 'FAILED'}: {count}.")
    data = {"ok": passed, "stories": stories, "checks": _as_data(checks), "tests_ran": tested}
    show(data, "\n".join(lines), as_json)
    sys.exit(0 if passed else 1)
