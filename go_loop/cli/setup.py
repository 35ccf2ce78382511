"""The commands that install go-loop and examine the installation."""

import sys

import click
from click.shell_completion import get_completion_class

from go_loop.agents import roster
from go_loop.cli.output import json_option, records_here, say, show
from go_loop.installation import doctor as examination
from go_loop.installation import plugin


@click.command()
@click.option("--notify", is_flag=True, help="Also send a test message to each webhook.")
@json_option
def doctor(notify: bool, as_json: bool) -> None:
    """Check what go-loop needs. Exit 1 if something is wrong.

    \b
    Example:
      go-loop doctor
    """
    diagnoses = examination.examine(records_here(), notify)
    healthy = all(diagnosis.ok for diagnosis in diagnoses)
    lines = (f"{'ok     ' if f.ok else 'PROBLEM'} {f.name}: {f.detail}" for f in diagnoses)
    show({"ok": healthy, "checks": [vars(f) for f in diagnoses]}, "\n".join(lines), as_json)
    sys.exit(0 if healthy else 1)


@click.command()
def install() -> None:
    """Register the plugin with Claude Code. Repeat it after an update.

    \b
    Example:
      go-loop install
    """
    say(f"Installed from {plugin.install()}. Restart Claude Code, then try /go-help.")


@click.command()
def uninstall() -> None:
    """Remove the plugin and the timer. Runs, agents and notes stay.

    \b
    Example:
      go-loop uninstall
    """
    plugin.uninstall()
    say("The plugin and the timer are removed.")
    if names := roster.names():
        say(f"These agents get no more ticks: {', '.join(names)}.")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the completion script for a shell.

    \b
    Example, in ~/.bashrc:
      eval "$(go-loop completion bash)"
    """
    if completer := get_completion_class(shell):
        say(completer(context.find_root().command, {}, "go-loop", "_GO_LOOP_COMPLETE").source())
