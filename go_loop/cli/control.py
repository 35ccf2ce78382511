"""The commands by which the person steers a run from outside."""

import sys
import time

import click

from go_loop.cli.output import json_option, records_here, run_here, run_option, show, show_run
from go_loop.engine.report import overview
from go_loop.engine.statuses import RunStatus
from go_loop.engine.summaries import summary
from go_loop.runs import lookup
from go_loop.runs.lifecycle import controls
from go_loop.runs.naming import answer, find_story


def _report(text: str, as_json: bool) -> None:
    run = lookup.latest(records_here())
    show(overview(run, time.time()) if run else {"status": None, "active": False}, text, as_json)


def _halt(status: RunStatus, run_name: str | None, as_json: bool) -> None:
    if not run_name:
        _report(controls.halt_here(records_here(), status), as_json)
        return
    handle = run_here(run_name)
    run = handle.run
    if run.running or run.status == "paused":
        run = controls.halt(handle, status)
    show_run(run, summary(run, time.time()), as_json)


@click.command()
@run_option
@json_option
def cancel(run_name: str | None, as_json: bool) -> None:
    """End this working tree's loop. It can be resumed.

    \b
    Example:
      go-loop cancel
    """
    _halt("cancelled", run_name, as_json)


@click.command()
@run_option
@json_option
def pause(run_name: str | None, as_json: bool) -> None:
    """Pause this working tree's loop; bare /go continues it.

    \b
    Example:
      go-loop pause
    """
    _halt("paused", run_name, as_json)


@click.command()
@click.argument("story")
@run_option
@json_option
def skip(story: str, run_name: str | None, as_json: bool) -> None:
    """Set a story aside for this run. Name it by its id, its position or how it begins.

    \b
    Example:
      go-loop skip US-004
    """
    handle, step = find_story(records_here(), story, run_name)
    run = controls.settle(handle, step.id, "skipped")
    show_run(run, answer(run, step, "is skipped. Stories that need it may go on."), as_json)


@click.command()
@click.argument("story")
@run_option
@json_option
def accept(story: str, run_name: str | None, as_json: bool) -> None:
    """Count a story as done, without checking it.

    \b
    Example:
      go-loop accept US-004
    """
    handle, step = find_story(records_here(), story, run_name)
    run = controls.settle(handle, step.id, "accepted")
    show_run(run, answer(run, step, "is accepted on your word, and counts as done."), as_json)


@click.command()
@click.argument("story")
@click.argument("reason", metavar="[WHY]", required=False)
@run_option
@json_option
def reopen(story: str, reason: str | None, run_name: str | None, as_json: bool) -> None:
    """Send a finished story back, with your reason. Without WHY, it asks.

    \b
    Example:
      go-loop reopen US-004 "The token never expires"
    """
    handle, step = find_story(records_here(), story, run_name)
    if reason is None and sys.stdin.isatty():
        reason = click.prompt("What is wrong with it?", prompt_suffix=" ", err=True)
    run = controls.reopen(handle, step.id, reason or "")
    show_run(run, answer(run, step, "is open again."), as_json)
