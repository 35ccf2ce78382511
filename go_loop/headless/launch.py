"""Starting a run in which go-loop starts the agent itself, and so needs a profile and a backend."""

from pathlib import Path

from go_loop.backends import permission_words
from go_loop.backends.permissions import rules_for
from go_loop.backends.profile import Profile, locate_profile, read_profile
from go_loop.backends.registry import backend_for
from go_loop.engine import events
from go_loop.engine.order import remaining
from go_loop.engine.plan import Step
from go_loop.engine.run import Holder, Run, ShownPermissions
from go_loop.engine.settings import Settings
from go_loop.gates.registry import describe_gates
from go_loop.options.config import configured
from go_loop.options.request import Request
from go_loop.runs.handle import RunHandle
from go_loop.runs.lifecycle.resume import resume
from go_loop.runs.lifecycle.start import start
from go_loop.store.files import write_atomic
from go_loop.store.records import Records


def _copy(handle: RunHandle) -> Path:
    return handle.folder / "profile.toml"


def profile_of(handle: RunHandle) -> Profile:
    """The run's profile.

    It is read from the run's own copy, so that the agent cannot gain rights by editing the file.
    """
    run = handle.run
    copy = _copy(handle)
    if not copy.exists():
        write_atomic(copy, locate_profile(run.settings.profile, Path(run.folder)).read_bytes())
    return read_profile(copy)


def check_commands(run: Run, steps: list[Step]) -> list[str]:
    """The check commands, which the agent is allowed to run too."""
    return [*describe_gates(run, steps).commands, *run.settings.verify_final]


def vet(request: Request, earlier: RunHandle | None = None) -> Path:
    """Refuse a bad profile or an unfit agent, and add the profile's presets to the request."""
    if earlier:
        chosen = vars(earlier.run.settings) | request.named
    else:
        chosen = configured(request.home)[0] | request.named
    path = locate_profile(chosen.get("profile", "auto"), request.folder)
    if earlier and "profile" not in request.named:
        profile = profile_of(earlier)
    else:
        profile = read_profile(path)
        request.presets = profile.settings
    settings = Settings(**request.presets | chosen)
    backend_for(settings).check_installed()
    if settings.effort:
        for model in _models_to_use(settings, request, earlier):
            backend_for(settings).check_effort(settings.effort, model, request.folder)
    if not settings.yolo:
        backend_for(settings).check_permissions(settings, profile, request.folder)
        has_stories = earlier.run.plan.has_stories if earlier else request.kind == "prd"
        if has_stories:
            backend_for(settings).check_can_commit(request.folder)
    return path


def _models_to_use(settings: Settings, request: Request, earlier: RunHandle | None) -> list[str]:
    """An empty name stands for the program's default."""
    steps = []
    if earlier:
        steps = remaining(earlier.run)
    elif request.kind:
        steps = request.read().plan.steps
    models = {step.model or settings.model for step in steps}
    if settings.escalate_to:
        models.add(settings.escalate_to)
    return sorted(models)


def launch(records: Records, request: Request, holder: Holder) -> RunHandle:
    """Start a run, and say what its agent may do."""
    profile = vet(request)
    handle = start(records, request, holder)
    write_atomic(_copy(handle), profile.read_bytes())
    _announce_permissions(handle)
    return handle


def relaunch(handle: RunHandle, request: Request, holder: Holder) -> None:
    """Continue a run, and say what its agent may do."""
    profile = vet(request, handle)
    request.named = request.presets | request.named
    resume(handle, request, holder)
    if "profile" in request.named:
        write_atomic(_copy(handle), profile.read_bytes())
    _announce_permissions(handle)


def _announce_permissions(handle: RunHandle) -> None:
    """Say all that the agent may do, or after a resume only what has changed."""
    run = handle.run
    backend = backend_for(run.settings)
    profile = profile_of(handle)
    before = run.permissions
    now = ShownPermissions()
    if backend.takes_rules and not run.settings.yolo:
        # With every story's checks, so that a finished story's are no change.
        rules = rules_for(run, run.tree, profile, check_commands(run, run.plan.steps))
        now.setting = f"{run.settings.agent} {run.settings.permission_mode}"
        now.allowed = permission_words.allowed(rules)
        now.denied = permission_words.denied(rules)
    if backend.takes_rules:
        now.newly_allowed = permission_words.newly_allowed(run, now)
    if now.setting and now.setting == before.setting:
        text = permission_words.changes_in_words(before, now)
    else:
        rules = rules_for(run, run.tree, profile, check_commands(run, remaining(run)))
        text = backend.describe(run, rules)
    if before.setting or now.setting:
        with handle.edit() as stored:
            stored.permissions = now
    handle.announce(events.notice("permissions", text))
