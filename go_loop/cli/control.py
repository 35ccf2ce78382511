"""The commands by which the person steers a run from outside."""

import time

import click

from go_loop.cli.output import json_option, records_here, run_here, show
from go_loop.engine.report import overview
from go_loop.engine.summaries import way_on
from go_loop.engine.text import tagged
from go_loop.runs import lookup
from go_loop.runs.lifecycle import controls


def _report(text: str, as_json: bool) -> None:
    run = lookup.latest(records_here())
    show(overview(run, time.time()) if run else {"status": None, "active": False}, text, as_json)


@click.command()
@json_option
def cancel(as_json: bool) -> None:
    """End this working tree's loop. It can be resumed.

    \b
    Example:
      go-loop cancel
    """
    _report(controls.halt_here(records_here(), "cancelled"), as_json)


@click.command()
@json_option
def pause(as_json: bool) -> None:
    """Pause this working tree's loop; bare /go continues it.

    \b
    Example:
      go-loop pause
    """
    _report(controls.halt_here(records_here(), "paused"), as_json)


@click.command()
@click.argument("story", metavar="ID")
@json_option
def skip(story: str, as_json: bool) -> None:
    """Set a story aside for this run.

    \b
    Example:
      go-loop skip US-004
    """
    controls.settle(run_here(), story, "skipped")
    _report(f"Story {tagged(story)} is skipped. Stories that need it may go on.", as_json)


@click.command()
@click.argument("story", metavar="ID")
@json_option
def accept(story: str, as_json: bool) -> None:
    """Count a story as done, without checking it.

    \b
    Example:
      go-loop accept US-004
    """
    controls.settle(run_here(), story, "accepted")
    _report(f"Story {tagged(story)} is accepted on your word, and counts as done.", as_json)


@click.command()
@click.argument("story", metavar="ID")
@click.argument("reason", metavar="WHY")
@json_option
def reopen(story: str, reason: str, as_json: bool) -> None:
    """Send a finished story back, with your reason.

    \b
    Example:
      go-loop reopen US-004 "The token never expires"
    """
    run = controls.reopen(run_here(), story, reason)
    way = "The loop will take it up." if run.running else f"To go on: {way_on(run)}"
    _report(f"Story {tagged(story)} is open again. {way}", as_json)
