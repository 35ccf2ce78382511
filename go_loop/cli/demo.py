"""The demo command."""

import sys

import click

from go_loop.cli.live import Screen
from go_loop.cli.output import records_here, say
from go_loop.headless.launch import launch
from go_loop.installation.demo import example_project


@click.command()
def demo() -> None:
    """Watch the example PRD run, with no account.

    \b
    Example:
      go-loop demo
    """
    say("Demo: the agent is a script, not a model. The engine, git and the tests are real.\n")
    with example_project() as (request, holder):
        screen = Screen(records_here())
        sys.exit(screen.drive(launch(screen.records, request, holder)))
