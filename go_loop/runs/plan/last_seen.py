"""The plan as a run last saw it. After a crash, that tells the person's marks from the agent's."""

import time
from contextlib import suppress
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.engine.paths import moved
from go_loop.engine.run import Run
from go_loop.plans.registry import source_of
from go_loop.runs.handle import RunHandle
from go_loop.store import state_file
from go_loop.store.files import write_atomic

LOOK_SECONDS = 0.2
# How long after our last look an agent may still have marked its own story. A runner's agent is
# ended with it, but a session is looked at only after each tool call.
RUNNER_SLACK_SECONDS = 1.5
SESSION_SLACK_SECONDS = 600


def _plan_of(run: Run) -> Path:
    there = Path(moved(run, run.plan.path, run.tree))
    return there if there.exists() else Path(run.plan.path)


def _copy_of(run: Run, run_folder: Path) -> Path:
    return run_folder / "last-seen" / Path(run.plan.path).name


def look_at_plan(handle: RunHandle) -> None:
    """The copy's time says when the run was last alive."""
    run = handle.run
    copy = _copy_of(run, handle.folder)
    with suppress(OSError):
        content = _plan_of(run).read_bytes()
        if copy.exists() and copy.read_bytes() == content:
            copy.touch()
        elif handle.folder.is_dir():
            write_atomic(copy, content, durable=False)


def watch_plan(handle: RunHandle) -> None:
    """Call when a driver takes the run. A runner has no hooks, so it looks by the clock."""
    run = handle.run
    look_at_plan(handle)
    if run.holder.driver != "headless":
        return
    from threading import Thread

    def watch() -> None:
        while state_file.path_of(run).exists():
            look_at_plan(handle)
            time.sleep(LOOK_SECONDS)

    Thread(target=watch, daemon=True).start()


def marked_after_crash(run: Run, run_folder: Path) -> set[str]:
    """The stories that the person marked as done once the run and its agent were dead."""
    if not run.ending.crashed:
        return set()
    plan = _plan_of(run)
    copy = _copy_of(run, run_folder)
    try:
        seen = source_of(run.plan, copy).read().done
        later = source_of(run.plan, plan).read().done - seen
        seconds = plan.stat().st_mtime - copy.stat().st_mtime
    except (Refusal, OSError):
        return set()
    if seconds <= 2 * LOOK_SECONDS:
        return set()
    slack = RUNNER_SLACK_SECONDS if run.holder.driver == "headless" else SESSION_SLACK_SECONDS
    if seconds <= slack:
        later -= {step.id for step in run.having("active")}
    return later
