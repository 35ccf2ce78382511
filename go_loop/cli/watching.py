"""The commands that look at runs and change nothing."""

import json
import select
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click
from rich.console import Group, RenderableType
from rich.live import Live
from rich.text import Text

from go_loop.agents import roster
from go_loop.cli.output import json_option, records_here, run_here, say, show
from go_loop.cli.terminal import console, event_line, table
from go_loop.engine import report as reports
from go_loop.engine.order import current
from go_loop.engine.position import position
from go_loop.engine.run import Run
from go_loop.engine.statuses import SETTLED
from go_loop.engine.summaries import at_work_elsewhere, open_cases, status_in_words, summary
from go_loop.engine.text import counted, duration, printable
from go_loop.runs import lookup
from go_loop.runs.handle import RunHandle
from go_loop.runs.kinds import kind_of
from go_loop.runs.plan.persons_file import unseen_edit
from go_loop.store import event_log
from go_loop.store.place import locate
from go_loop.store.records import Records

BAR_WIDTH = 30


def _picture(run: Run | None) -> RenderableType:
    if not run:
        return Text("No loop has run in this working tree. `go-loop list` shows the others.")
    parts: list[RenderableType] = [Text(printable(f"{run.plan.title} (run {run.id})"), "bold")]
    where = position(run, None)
    stories = kind_of(run).stories(run)
    if stories:
        filled = BAR_WIDTH * len(run.having(*SETTLED)) // len(run.steps)
        parts.append(Text(f"{'█' * filled}{'░' * (BAR_WIDTH - filled)} {where}"))
        rows = []
        for story in stories:
            turns = run.steps[story.id].turns
            state = status_in_words(run, story)
            rows.append(
                (story.id, story.title[:70], state, turns.attempts, duration(turns.seconds))
            )
        parts.append(table(("Id", "Story", "Status", "Attempts", "Time"), rows))
    else:
        parts.append(Text(where))
    if text := unseen_edit(run):
        parts.append(Text(printable(f"{text} To adopt it: go-loop reload --run {run.id}")))
    return Group(*parts, Text(printable(summary(run, time.time()))))


@click.command()
@click.argument("run_id", metavar="[ID]", required=False)
@click.option("--watch", is_flag=True, help="Keep it live until the run ends.")
@json_option
def status(run_id: str | None, watch: bool, as_json: bool) -> None:
    """Show this working tree's loop, or another run.

    \b
    Example:
      go-loop status --watch
    """
    records = records_here()
    run = lookup.find(records, run_id) if run_id else lookup.latest(records)
    if as_json:
        return show(
            reports.details(run, time.time()) if run else {"status": None, "active": False},
            "",
            True,
        )
    if not watch:
        others = [Text(printable(line)) for line in _others_at_work(records)]
        return console().print(Group(_picture(run), *others))
    with Live(_picture(run), console=console()) as live:
        while run and run.running:
            time.sleep(1)
            run = lookup.as_it_stands(records.load(run.id))
            live.update(_picture(run))
    return None


def _others_at_work(records: Records) -> list[str]:
    lines = [at_work_elsewhere(run) for run in lookup.live_in_worktrees(records)]
    for agent in roster.everyone():
        if agent.records.store == records.store:
            lines.append(f"agent {roster.in_a_line(roster.agent_status(agent.name))}")
    return lines


@click.command()
@json_option
def statusline(as_json: bool) -> None:
    """Print one line for Claude Code's status line.

    \b
    Example, in settings.json:
      "statusLine": {"type": "command", "command": "go-loop statusline"}
    """
    run = lookup.latest(Records(locate(_folder_of_the_session())))
    parts = []
    if run and run.status not in ("complete", "cancelled"):
        parts.append(position(run, current(run)))
        if not run.running:
            parts.append(run.status)
        if cases := open_cases(run):
            parts.append(counted(len(cases), "open case"))
    for row in map(roster.agent_status, roster.names()):
        parts.append(f"{row['name']} {row['status']} {row['ticks']}/{row['max_ticks']}")
    line = " · ".join(["go-loop", *parts]) if parts else ""
    show({"line": line}, line, as_json)


def _folder_of_the_session() -> Path:
    """Claude Code sends JSON on standard input. A person at a terminal sends nothing."""
    with suppress(ValueError, KeyError, TypeError, OSError):
        if not sys.stdin.isatty() and select.select([sys.stdin], [], [], 0.2)[0]:
            sent = json.load(sys.stdin)
            return Path(sent.get("workspace", {}).get("project_dir") or sent["cwd"])
    return Path.cwd()


@click.command("list")
@json_option
def list_runs(as_json: bool) -> None:
    """List this repository's runs, newest first.

    \b
    Example:
      go-loop list --json
    """
    runs = [reports.overview(run, time.time()) for run in lookup.all_runs(records_here())]
    if as_json or not runs:
        return show(runs, "No loop has run here.", as_json)
    rows = (
        (
            r["run_id"],
            r["name"],
            r["status"],
            f"{r['left']} of {r['total']}",
            r["iteration"],
            r["title"],
        )
        for r in runs
    )
    return console().print(
        table(("Run", "Name", "Status", "Work left", "Iterations", "Title"), rows)
    )


def print_events(handle: RunHandle, goes_on: Callable[[], bool], as_json: bool) -> None:
    offset = 0
    terminal = console()
    while True:
        more = goes_on()  # asked first, so that the last events are not missed
        if not more:
            handle.await_last_events()
        news, offset = event_log.read(handle.folder, offset)
        for event in news:
            if as_json:
                say(json.dumps(event))
            else:
                terminal.print(
                    Text(f"{event.get('ts')} ", "dim") + event_line(event), soft_wrap=True
                )
        if not more:
            return
        time.sleep(0.3)


@click.command()
@click.argument("run_id", metavar="[ID]", required=False)
@json_option
def tail(run_id: str | None, as_json: bool) -> None:
    """Follow a run's events until it ends.

    \b
    Example:
      go-loop tail
    """
    handle = run_here(run_id)
    print_events(handle, lambda: lookup.is_live(handle.reload()), as_json)
