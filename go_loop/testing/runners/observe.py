"""Running one command, and gathering the results of the test runners that it starts."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from go_loop.engine.evidence import Check
from go_loop.system.shell import Shell
from go_loop.testing.baseline import CommandRun, Outcome
from go_loop.testing.runners import output
from go_loop.testing.runners.reports import install_hooks, keep_hooks, read_reports
from go_loop.testing.scripts import steps_of


def observe(
    command: str, folder: Path, root: Path, shell: Shell, sources: Mapping[str, str]
) -> tuple[Check, CommandRun]:
    shell.logs.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=shell.logs, ignore_cleanup_errors=True) as name:
        hooks = Path(name).resolve()
        check = shell.run(keep_hooks(command), folder, install_hooks(hooks, root), name=command)
        reports = list(read_reports(hooks, root))
    log = output.read_log(check)
    check.output = output.useful_end(log) or check.output
    outcomes = _merge(
        [*reports, output.go_outcomes(log, sources), output.cargo_outcomes(log, sources)]
    )
    counts = output.totals(log)
    counts.update({outcome.language: 0 for outcome in outcomes})
    counts.update(Counter(outcome.language for outcome in outcomes if outcome.ran))
    found_none = not any(counts.values()) and output.found_none(check)
    if found_none and not counts:
        counts = {"unknown": 0}
    check.tests = sum(counts.values()) if counts else None
    steps = steps_of(command, folder)
    cut_short = output.stopped_early(log, steps)
    succeeded = check.passed or found_none
    return check, CommandRun(command, succeeded, outcomes, counts, steps, cut_short)


def _merge(reports: Iterable[list[Outcome]]) -> list[Outcome]:
    """A name repeated within a report is another test; in a later report it is a second run."""
    merged: dict[tuple[str, int], Outcome] = {}
    for report in reports:
        seen: Counter[str] = Counter()
        for outcome in report:
            seen[outcome.label] += 1
            key = (outcome.label, seen[outcome.label])
            if outcome.ran or key not in merged:
                merged[key] = outcome
    return list(merged.values())
