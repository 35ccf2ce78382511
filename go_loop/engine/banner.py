"""What a start shows: the settings in force, and every command that will be run as a check."""

from go_loop.engine.order import remaining
from go_loop.engine.run import Run, tagged
from go_loop.engine.text import some


def opening(run: Run, resumed: bool) -> str:
    plan, settings = run.plan, run.settings
    left = f", {len(remaining(run))} of {len(plan.steps)} stories to do" * (plan.mode == "prd")
    chosen = [
        f"--{'as' if name == 'workspace' else name.replace('_', '-')}{_shown(value)}"
        for name, value in vars(settings).items()
        if name in ("max_iterations", "verify_timeout", "stuck_after")
        or (value != getattr(type(settings)(), name) and not name.startswith("verify"))
    ]
    return "\n".join(
        [
            f"go-loop {'resumed' if resumed else 'started'} run {run.id}: {plan.title}{left}",
            "Settings: " + " ".join(chosen),
            *check_lines(run),
        ]
    )


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return ""
    if isinstance(value, list):
        return " " + ",".join(value)
    return f" {value:g}" if isinstance(value, float) else f" {value}"


def check_lines(run: Run) -> list[str]:
    plan, left = run.plan, remaining(run)
    lines = [f"Check: {command} (in {run.suite.folder})" for command in run.suite.commands]
    lines += [
        f"Check: {c.describe()} (in {run.folder})" for c in plan.criteria if c.kind != "tests_pass"
    ]
    lines += [
        f"Check for story {tagged(step.id)}: {command} (in {run.folder})"
        for step in left
        for command in step.verify
    ]
    lines += [f"Final check: {command} (in {run.folder})" for command in run.settings.verify_final]
    if not run.suite.pinned and not run.suite.commands:
        lines.append(
            "No tests yet: go-loop looks for them again at each claim. If there are some, "
            "give their command with --verify."
        )
    if prose := list(dict.fromkeys(plan.not_run + [t for step in left for t in step.not_run])):
        lines.append(f"Shown to the agent, not run: {some(prose, 8)}")
    return lines or ["Checks: none. Add --verify CMD to have the work tested."]
