"""The demo command."""

import sys
from pathlib import Path

import click

from go_loop.cli.live import Screen
from go_loop.cli.output import records_here, say
from go_loop.cli.reporting import STANDARD_OUTPUT, html_option, write_page
from go_loop.demo import example_project
from go_loop.engine.errors import Refusal
from go_loop.headless.launch import launch


@click.command()
@html_option
def demo(page: Path | None) -> None:
    """Watch the example PRD run, with no account.

    \b
    Example:
      go-loop demo --html demo.html
    """
    if page == STANDARD_OUTPUT:
        raise Refusal("The demo prints its run on standard output. Name a file for the page.")
    say("Demo: the agent and the reviewer are scripts, not models. All the rest is real.\n")
    with example_project() as (request, holder):
        screen = Screen(records_here())
        handle = launch(screen.records, request, holder)
        status = screen.drive(handle)
        if page:
            write_page(handle, page)
    if not page:
        say("\nThe demo's project is gone now. To see its report: go-loop demo --html demo.html")
    sys.exit(status)
