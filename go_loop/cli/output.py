"""What all commands share: where they are, and how they print."""

import json
import time
from pathlib import Path

import click

from go_loop.engine.report import overview
from go_loop.engine.run import Run
from go_loop.engine.text import printable
from go_loop.runs import lookup
from go_loop.runs.handle import RunHandle
from go_loop.store.place import locate
from go_loop.store.records import Records

PATH_OR_TEXT = click.Path(readable=False)  # checks nothing, but has the shell complete file names
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
run_option = click.option(
    "--run", "run_name", metavar="RUN", help="The run's id, or its plan's name."
)


def records_here() -> Records:
    return Records(locate(Path.cwd()))


def run_here(name: str | None = None) -> RunHandle:
    """The run with this id or name. With none, the live or the latest one."""
    records = records_here()
    return RunHandle(records, lookup.find(records, name))


def say(text: str, err: bool = False) -> None:
    click.echo(printable(text).encode(errors="replace").decode(), err=err)


def show(data: object, text: str, as_json: bool) -> None:
    say(json.dumps(data, indent=2) if as_json else text)


def show_run(run: Run, text: str, as_json: bool) -> None:
    """Answer a command that has changed the run."""
    show(overview(lookup.as_it_stands(run), time.time()), text, as_json)
