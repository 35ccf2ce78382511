"""The run that a request would begin, with its settings resolved. Stores nothing."""

import time
from pathlib import Path
from typing import Any

from go_loop.backends.registry import check_backends, check_reviewer, reviewer_for
from go_loop.engine import budget
from go_loop.engine.errors import Refusal
from go_loop.engine.plan import BY_OUTLINE, Plan
from go_loop.engine.progress import Progress
from go_loop.engine.run import Holder, Run
from go_loop.engine.settings import Settings
from go_loop.engine.statuses import OPEN, StepStatus
from go_loop.gates.project_tests import choose_suite
from go_loop.git import repository as git
from go_loop.options.config import configured
from go_loop.options.request import Request
from go_loop.plans.source import Reading
from go_loop.runs.kinds import kind_of
from go_loop.runs.naming import story_in
from go_loop.runs.plan.outlines import read_plan
from go_loop.runs.plan.plan_log import reopen_lost_stories
from go_loop.runs.sites import worker_trees_of
from go_loop.snags.routing import read_routes
from go_loop.store.files import dated_name
from go_loop.store.place import Place
from go_loop.workspaces.places import check_name

_NOT_IN_A_SESSION = ("max_usd", "max_usage", "effort", "escalate_to")


def draft(
    place: Place, request: Request, holder: Holder, trust_log: bool = False
) -> tuple[Run, list[str]]:
    """The run, and remarks on it."""
    if not request.kind:
        raise Refusal("Say what to work on: a task, a PRD or a goal file. See /go-help or --help.")
    target = read_plan(place, request)
    chosen, remarks = chosen_settings(request, target.plan)
    read_routes()  # Refuse a bad advisor now, and not when the first snag needs it.
    run = bare_run(place, request, holder, target, Settings(**chosen))
    kind_of(run).settle_paths(run)
    kind_of(run).recall_added_stories(run)
    remarks += request.remarks
    if not trust_log:
        remarks += reopen_lost_stories(run)
    if "max_iterations" not in chosen:
        run.settings.max_iterations = max(run.settings.max_iterations, 2 * len(run.having(*OPEN)))
    remarks += fit(run, request)
    open_budget(run, request)
    run.suite = choose_suite(run, "verify" in request.named)
    return run, remarks


def chosen_settings(request: Request, plan: Plan) -> tuple[dict[str, Any], list[str]]:
    """The settings that are not left at their defaults, and remarks on the config.

    A flag overrides the goal, which overrides the config, which overrides the presets.
    """
    config, remarks = configured(request.home)
    return {**request.presets, **config, **plan.budget, **request.named}, remarks


def bare_run(
    place: Place, request: Request, holder: Holder, target: Reading, settings: Settings
) -> Run:
    return Run(
        dated_name(),
        target.plan,
        settings,
        holder,
        root=str(place.root),
        home=str(request.home),
        folder=str(request.folder),
        tree=str(place.root),
        steps=_steps(target),
        started_at=time.time(),
    )


def open_budget(run: Run, request: Request) -> None:
    """Set the limits, start the clock, and count what the request has spent already."""
    budget.grant(run, set(), run.started_at)
    run.budget.clock = run.started_at
    for usage in request.spent:
        budget.charge(run, "", usage, max(0, budget.usd_left(run)))
        run.budget.spent.seconds += usage.seconds


def _steps(target: Reading) -> dict[str, Progress]:
    known: dict[str, StepStatus] = dict.fromkeys(target.skipped, "skipped")
    known.update(dict.fromkeys(target.done, "inherited"))
    return {step.id: Progress(known.get(step.id, "pending")) for step in target.plan.steps}


def fit(run: Run, request: Request) -> list[str]:
    """Refuse settings that do not suit the plan, and drop those that the driver cannot honour."""
    settings = run.settings
    kind_of(run).fit_settings(run, request)
    _refuse_misfits(run)
    _refuse_other_unit(run, request.unit)
    check_reviewer(settings)
    if run.holder.driver != "session":
        check_backends(settings)
        if (
            settings.max_usage
            and settings.uses_reviewer
            and not reviewer_for(settings).reports_usage
        ):
            return ["--max-usage does not cover this reviewer, which reports no usage."]
        return []
    for site in worker_trees_of(run, run.having(*OPEN)):
        raise Refusal(f"{site.tree} has work that has not landed. Go on with `go-loop resume`.")
    unmet = [name for name in _NOT_IN_A_SESSION if getattr(settings, name)]
    return [f"{name} is not enforced inside a session." for name in unmet]


def _refuse_other_unit(run: Run, unit: str) -> None:
    if unit == BY_OUTLINE:  # It only asks for an outline if there is one.
        return
    if unit in ("section", "file") and not run.plan.unit:
        raise Refusal(f"--unit {unit} applies only to a Markdown plan.")
    if unit and run.plan.unit not in ("", unit):
        raise Refusal(f"This run's unit is {run.plan.unit}. For another, start a new run.")


def _refuse_misfits(run: Run) -> None:
    settings = run.settings
    if "promise>" in settings.completion_promise:
        raise Refusal("Give --completion-promise the text alone, without the tag around it.")
    if settings.jobs > 1 and not git.head(Path(run.root)):
        raise Refusal("--jobs needs a commit to branch from. Make a first commit.")
    if settings.tests and settings.no_tests:
        raise Refusal("--tests and --no-tests contradict each other. Drop one.")
    if settings.require_evidence and settings.no_proof and not settings.has_reviewer:
        raise Refusal("--require-evidence needs a proof or a review. Drop --no-proof.")
    if settings.uses_reviewer and not settings.may_ask_a_model:
        raise Refusal("--final-review needs a reviewer. Name one with --reviewer or --review-cmd.")
    if settings.workspace:
        check_name(settings.workspace)
    if settings.story:
        story = story_in(run, settings.story)
        settings.story = story.id
        if unmet := [need for need in story.needs if run.steps[need].status in OPEN]:
            raise Refusal(f"Story {story.id} needs {', '.join(unmet)} to be done first.")
