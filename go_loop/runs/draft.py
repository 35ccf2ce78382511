"""The run that a request would begin, with its settings resolved. Stores nothing."""

import time
from pathlib import Path

from go_loop.engine import budget
from go_loop.engine.errors import Refusal
from go_loop.engine.run import OPEN, Holder, Progress, Run
from go_loop.engine.settings import Settings
from go_loop.plans.defaults import configured
from go_loop.plans.request import Request
from go_loop.plans.source import Reading
from go_loop.runs import lookup
from go_loop.runs.suite import choose_suite
from go_loop.snags.routing import read_routes
from go_loop.store.files import dated_name
from go_loop.store.records import Records
from go_loop.system.snapshot import snapshot
from go_loop.workspaces.places import check_name


def draft(records: Records, request: Request, holder: Holder) -> tuple[Run, list[str]]:
    """The run and remarks on it. A flag beats the goal, the config and the presets, in turn."""
    place, now = records.place, time.time()
    if not request.kind:
        raise Refusal("Say what to work on: a task, a PRD or a goal file. See /go-help or --help.")
    target = request.read()
    config, remarks = configured(request.home)
    read_routes()  # a bad advisor should show now, not at three in the morning
    chosen = {**request.presets, **config, **target.plan.budget, **request.named}
    run = Run(
        dated_name(),
        target.plan,
        Settings(**chosen),
        holder,
        root=str(place.root),
        home=str(request.home),
        folder=str(request.folder),
        tree=str(place.root),
        steps=_steps(target),
        started_at=now,
    )
    if "max_iterations" not in chosen:
        run.settings.max_iterations = max(run.settings.max_iterations, 2 * len(run.having(*OPEN)))
    remarks += fit(run, request)
    budget.grant(run, set(), now)
    run.clock = now
    choose_suite(run, "verify" in request.named)
    return run, remarks


def _steps(target: Reading) -> dict[str, Progress]:
    known = dict.fromkeys(target.skipped, "skipped") | dict.fromkeys(target.done, "inherited")
    return {step.id: Progress(known.get(step.id, "pending")) for step in target.plan.steps}


def fit(run: Run, request: Request) -> list[str]:
    """Refuse settings that do not suit the plan, and drop those that the driver cannot honour."""
    settings, in_session = run.settings, run.holder.driver == "session"
    if run.holder.driver != "headless" or run.plan.mode != "prd":
        settings.jobs = 1
    _refuse_misfits(run, request)
    if settings.max_usd and settings.agent_cmd and not in_session:
        raise Refusal("An --agent-cmd reports no cost, so max_usd cannot hold. Drop one of them.")
    if in_session and (
        trees := [p.tree for p in run.steps.values() if p.tree and p.status in OPEN]
    ):
        raise Refusal(f"{trees[0]} has work that has not landed. Go on with `go-loop resume`.")
    return ["max_usd is not enforced inside a session."] * bool(in_session and settings.max_usd)


def _refuse_misfits(run: Run, request: Request) -> None:
    mode, settings = run.plan.mode, run.settings
    if mode == "generic" and not settings.completion_promise and run.holder.driver != "agent":
        as_file = " If it is a PRD, give its path with --prd." * ("/" in request.target)
        raise Refusal(f"A task needs a way to end. Add --completion-promise DONE.{as_file}")
    if "promise>" in settings.completion_promise:
        raise Refusal("Give --completion-promise the text alone, without the tag around it.")
    if mode != "prd" and (flags := {"story", "jobs", "independent"} & set(request.named)):
        raise Refusal(f"--{flags.pop()} applies only to a PRD.")
    if settings.jobs > 1 and not snapshot(Path(run.root)).head:
        raise Refusal("--jobs needs a commit to branch from. Make a first commit.")
    if settings.workspace:
        check_name(settings.workspace)
    if settings.story:
        story = lookup.story_in(run, settings.story)
        settings.story = story.id
        if unmet := [need for need in story.needs if run.steps[need].status in OPEN]:
            raise Refusal(f"Story {story.id} needs {', '.join(unmet)} to be done first.")
