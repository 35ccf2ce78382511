"""What a start shows: the settings in force, and every check that will be run."""

from go_loop.engine.order import remaining
from go_loop.engine.run import Run
from go_loop.engine.settings import Settings
from go_loop.engine.text import some
from go_loop.engine.verdict import Description


def opening(run: Run, gates: Description, resumed: bool) -> str:
    title = run.plan.title
    if run.plan.has_stories:
        title += f", {len(remaining(run))} of {len(run.plan.steps)} stories to do"
    if run.plan.unit:
        title += f", one for each {run.plan.unit}"
    flags = [
        _as_flag(name, value)
        for name, value in vars(run.settings).items()
        if name in ("max_iterations", "verify_timeout", "stuck_after")
        or (value != getattr(Settings(), name) and not name.startswith("verify"))
    ]
    heading = f"go-loop {'resumed' if resumed else 'started'} run {run.id}: {title}"
    return "\n".join([heading, "Settings: " + " ".join(flags), *check_lines(run, gates)])


def _as_flag(name: str, value: object) -> str:
    flag = "--as" if name == "workspace" else "--" + name.replace("_", "-")
    if isinstance(value, bool):
        return flag
    if isinstance(value, list):
        return f"{flag} {','.join(value)}"
    return f"{flag} {value:g}" if isinstance(value, float) else f"{flag} {value}"


def check_lines(run: Run, gates: Description) -> list[str]:
    lines = list(gates.for_person)
    if prose := run.plan.not_run + [text for step in remaining(run) for text in step.not_run]:
        lines.append(f"Shown to the agent, not run: {some(list(dict.fromkeys(prose)), 8)}")
    return lines or ["Checks: none."]
