"""Reading a plan and trying its checks, without starting it."""

from pathlib import Path
from typing import Any

from go_loop.engine.evidence import Check
from go_loop.engine.order import ready, remaining
from go_loop.engine.plan import Step
from go_loop.engine.run import Holder, Run
from go_loop.plans.request import Request
from go_loop.runs.draft import draft
from go_loop.store.home import home
from go_loop.store.place import locate
from go_loop.store.records import Records
from go_loop.system.probes import check_criterion
from go_loop.system.shell import Shell
from go_loop.testing.suite import run_suite
from go_loop.testing.verdict import Leniency

_WORDS = {"inherited": "done", "pending": "pending", "skipped": "skipped"}


def of(request: Request) -> Run:
    return draft(Records(locate(request.folder)), request, Holder("headless"))[0]


def reading(run: Run) -> dict[str, Any]:
    """How the file was read."""
    plan, ids = run.plan, [step.id for step in ready(run)]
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
        "stories": [
            {
                "id": step.id,
                "title": step.title,
                "status": _WORDS[run.steps[step.id].status],
                "done": run.steps[step.id].status == "inherited",
                "needs": step.needs,
                "criteria": step.criteria,
                "verify": step.verify,
                "not_run": step.not_run,
                "flag": f'"{step.flag.key}": {step.flag.done}',
            }
            for step in plan.steps
        ],
    }


def _shell(run: Run) -> Shell:
    return Shell(home() / "check-logs", run.settings.verify_timeout)


def try_checks(run: Run, steps: list[Step], final: bool = False) -> tuple[list[Check], bool]:
    """The suite, the criteria and these stories' own commands, and whether any test ran."""
    shell, folder = _shell(run), Path(run.folder)
    suite, _ = run_suite(
        run.suite.commands, Path(run.suite.folder), Path(run.root), shell, None, Leniency()
    )
    own = [command for step in steps for command in step.verify] + run.settings.verify_final * final
    checks = [shell.run(command, folder) for command in dict.fromkeys(own)]
    checks += [
        check_criterion(c, folder, shell) for c in run.plan.criteria if c.kind != "tests_pass"
    ]
    return suite.checks + checks, bool(checks) or not suite.no_tests


def try_pending(run: Run) -> list[Check]:
    """The commands of the stories still to do. They may well fail, but a typo shows."""
    shell = _shell(run)
    commands = dict.fromkeys(command for step in remaining(run) for command in step.verify)
    return [shell.run(command, Path(run.folder)) for command in commands]
