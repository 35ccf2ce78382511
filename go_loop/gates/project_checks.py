"""Running the project's lint, type and build checks, and guarding the scripts behind them."""

import re
from pathlib import Path

from go_loop.engine.evidence import SuiteResult
from go_loop.engine.paths import moved
from go_loop.engine.run import Run, Suite
from go_loop.system.shell import Shell
from go_loop.testing.baseline import Baseline
from go_loop.testing.integrity.programs import read_programs
from go_loop.testing.scripts import does_nothing, is_missing_script, steps_of

_HIDES_FAILURE = re.compile(r"\||&$|^(?:exit(?: 0)?|true|:)$")


def run_project_checks(
    run: Run,
    suite: Suite,
    tree: Path,
    shell: Shell,
    result: SuiteResult,
    before: Baseline | None,
    after: Baseline,
) -> None:
    """Add what they show to `result`, and their scripts to the next baseline, `after`."""
    for check in suite.checks_with("counts"):
        command = check.command
        folder = Path(moved(run, check.folder, str(tree)))
        steps = [] if is_missing_script(command, folder) else steps_of(command, folder)
        after.project_checks[command] = steps
        after.programs |= read_programs(steps, folder, tree)
        if before and command in before.project_checks:
            old_steps = before.project_checks[command]
            if losses := weakenings(command, old_steps, steps):
                result.weakened += losses
            elif steps != old_steps:
                result.review.append(f"The script behind `{command}` changed.")
        # A script that is gone is a weakening, which a waiver can excuse. A failure is not.
        if steps and command not in suite.commands:
            result.checks.append(shell.run(command, folder))


def weakenings(command: str, before: list[str], now: list[str]) -> list[str]:
    """A script may gain steps and arguments, but not lose any, nor hide a failure."""
    working = [set(step.split()) for step in now if not does_nothing(step)]
    losses = []
    for step in before:
        is_kept = any(words.issuperset(step.split()) for words in working)
        if not is_kept and not does_nothing(step):
            losses.append(f"`{command}` no longer runs `{step[:100]}` as it did.")
    if not losses and _ways_to_hide(now) > _ways_to_hide(before):
        losses.append(f"The script behind `{command}` can now hide a failure.")
    return losses


def _ways_to_hide(steps: list[str]) -> int:
    return sum(len(_HIDES_FAILURE.findall(step)) for step in steps)
