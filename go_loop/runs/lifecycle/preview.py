"""Reading a plan and trying its checks, without starting it."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from go_loop.engine.errors import Refusal
from go_loop.engine.evidence import Check
from go_loop.engine.order import ready, remaining
from go_loop.engine.plan import Plan, Step
from go_loop.engine.progress import Progress
from go_loop.engine.run import Holder, Run
from go_loop.gates.gate import Claim
from go_loop.gates.registry import run_all_checks
from go_loop.gates.workbench import Workbench
from go_loop.options.request import Request
from go_loop.plans.source import NoSteps
from go_loop.runs.lifecycle.draft import draft
from go_loop.runs.lifecycle.outlining import ask_for_outline
from go_loop.runs.plan.outlines import can_be_outlined
from go_loop.store.home import home
from go_loop.store.place import locate
from go_loop.store.records import Listener, Records
from go_loop.system.stopping import never

_WORDS = {"inherited": "done", "pending": "pending", "skipped": "skipped"}


def of(request: Request, trust_log: bool = False) -> Run:
    run, _ = draft(locate(request.folder), request, Holder("headless"), trust_log)
    return run


def ask(request: Request, listener: Listener) -> None:
    """Get an outline, by which the plan is read from now on."""
    if request.unit:
        raise Refusal("--ask and --unit each choose the stories. Drop one.")
    if not can_be_outlined(request):
        raise Refusal("--ask is for a Markdown file. This plan lists its stories itself.")
    doubts = []
    with suppress(NoSteps):
        doubts = request.read().plan.doubts
    records = Records(locate(request.folder), listener)
    try:
        ask_for_outline(records, request, Holder("headless"), doubts, never)
    except Refusal as refusal:
        raise Refusal(f"There is no outline: {refusal}") from refusal


def reading(run: Run) -> dict[str, Any]:
    """How the file was read."""
    plan = run.plan
    ids = [step.id for step in ready(run)]
    return {
        "mode": plan.mode,
        "name": plan.name,
        "title": plan.title,
        "total": len(plan.steps),
        "done": len(run.having("inherited")),
        "skipped": len(run.having("skipped")),
        "next": ids[0] if ids else None,
        "ready": ids,
        "spec": plan.spec or None,
        "branch": plan.branch or None,
        "checks": run.suite.commands,
        "folder": run.suite.folder,
        "criteria": [criterion.describe() for criterion in plan.criteria],
        "not_run": plan.not_run,
        "unit": plan.unit or None,
        "documents": plan.documents,
        "left_out": [asdict(box) for box in plan.left_out],
        "other_sections": [asdict(section) for section in plan.other_sections],
        "doubts": plan.doubts,
        "stories": [_story(run, step) for step in plan.steps],
    }


def _story(run: Run, step: Step) -> dict[str, Any]:
    return {
        "id": step.id,
        "title": step.title,
        "status": _WORDS[run.steps[step.id].status],
        "done": run.steps[step.id].status == "inherited",
        "needs": step.needs,
        "criteria": step.criteria,
        "verify": step.verify,
        "not_run": step.not_run,
        "flag": _flag(run.plan, step),
        "lines": step.lines or None,
        "said_done": step.said_done or None,
    }


def _flag(plan: Plan, step: Step) -> str | None:
    if step.has_no_mark:
        return None
    if plan.format == "markdown":
        return step.flag.done
    return f'"{step.flag.key}": {step.flag.done}'


def _workbench(run: Run) -> Workbench:
    return Workbench(run, Path(run.root), home() / "check-logs")


def try_checks(run: Run, final: bool = False) -> tuple[list[Check], bool]:
    """Put the stories that are marked as done to the gates. Also says whether any test ran."""
    commands = [command for step in run.having("inherited") for command in step.verify]
    bench = _workbench(run)
    claim = Claim(run, Step("", "", verify=commands), Progress(), bench, finishes_plan=final)
    checks = run_all_checks(claim)
    suite = bench.tests.result
    return checks, len(checks) > len(suite.checks) or not suite.no_tests


def try_pending(run: Run) -> list[Check]:
    """The commands of the stories still to do. They may well fail, but a typo shows."""
    bench = _workbench(run)
    commands = dict.fromkeys(command for step in remaining(run) for command in step.verify)
    return [bench.run_command(command)[0] for command in commands]
