"""Starting a run in which go-loop starts the agent itself, and so needs a profile and a backend."""

from pathlib import Path

from go_loop.backends import permissions
from go_loop.backends.profile import Profile, locate_profile, read_profile
from go_loop.backends.registry import backend_for
from go_loop.engine import events
from go_loop.engine.order import remaining
from go_loop.engine.plan import Step
from go_loop.engine.run import Holder, Run
from go_loop.engine.settings import Settings
from go_loop.gates.registry import describe_gates
from go_loop.options.config import configured
from go_loop.options.request import Request
from go_loop.runs.lifecycle.resume import resume
from go_loop.runs.lifecycle.start import start
from go_loop.store.files import write_atomic
from go_loop.store.records import Records


def _copy(records: Records, run: Run) -> Path:
    return records.folder(run.id) / "profile.toml"


def profile_of(records: Records, run: Run) -> Profile:
    """The run's profile.

    It is read from the run's own copy, so that the agent cannot gain rights by editing the file.
    """
    copy = _copy(records, run)
    if not copy.exists():
        write_atomic(copy, locate_profile(run.settings.profile, Path(run.folder)).read_bytes())
    return read_profile(copy)


def check_commands(run: Run, steps: list[Step]) -> list[str]:
    """The check commands, which the agent is allowed to run too."""
    return [*describe_gates(run, steps).commands, *run.settings.verify_final]


def vet(records: Records, request: Request, earlier: Run | None = None) -> Path:
    """Refuse a bad profile or an unfit agent, and add the profile's presets to the request."""
    chosen = (vars(earlier.settings) if earlier else configured(request.home)[0]) | request.named
    path = locate_profile(chosen.get("profile", "auto"), request.folder)
    if earlier and "profile" not in request.named:
        profile = profile_of(records, earlier)
    else:
        profile = read_profile(path)
        request.presets = profile.settings
    settings = Settings(**request.presets | chosen)
    backend_for(settings).check_installed()
    if not settings.yolo:
        backend_for(settings).check_permissions(settings, profile, request.folder)
    return path


def launch(records: Records, request: Request, holder: Holder, earlier: Run | None = None) -> Run:
    """Start a run, or continue `earlier`, and say what its agent may do."""
    profile = vet(records, request, earlier)
    if earlier:
        request.named = request.presets | request.named
    run = resume(records, earlier, request, holder) if earlier else start(records, request, holder)
    if not earlier or "profile" in request.named:
        write_atomic(_copy(records, run), profile.read_bytes())
    checks = check_commands(run, remaining(run))
    rules = permissions.rules_for(run, run.tree, profile_of(records, run), checks)
    text = backend_for(run.settings).describe(run, rules)
    records.announce(run.id, events.notice("permissions", text))
    return run
