"""The commands that start or continue a run."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from go_loop.cli.live import Screen
from go_loop.cli.output import PATH_OR_TEXT, json_option, records_here, say
from go_loop.engine.errors import Refusal
from go_loop.headless.launch import launch, relaunch
from go_loop.options.flags import LOOP_OPTIONS, RUNNER_OPTIONS, START_OPTIONS, TARGET_OPTIONS
from go_loop.options.request import Request, from_text, from_values
from go_loop.runs import lookup
from go_loop.runs.handle import RunHandle
from go_loop.runs.lifecycle.resume import continued_by
from go_loop.session.agent_command import run_agent_command
from go_loop.session.begin import begin


def _drive(request: Request, run_id: str | None, as_json: bool) -> None:
    records = records_here()
    holder = lookup.holder_for("headless", "", os.getpid())
    if run_id:
        handle: RunHandle | None = RunHandle(records, lookup.find(records, run_id))
    else:
        handle = continued_by(records, request, holder)
    screen = Screen(records, as_json)
    if handle:
        relaunch(handle, request, holder)
    else:
        handle = launch(records, request, holder)
    sys.exit(screen.drive(handle))


@click.command(params=[*START_OPTIONS])
@click.argument("target", default="", type=PATH_OR_TEXT)
@json_option
def run(target: str, as_json: bool, **values: Any) -> None:
    """Work on a task, a PRD or a goal, unattended.

    Each iteration gets a fresh agent: `claude -p`, or the one that --agent names.

    \b
    Example:
      go-loop run plans/auth/prd.json --max-usd 20
      go-loop run "fix the flaky tests" --completion-promise DONE --verify "npm test"
    """
    _drive(from_values(target, values, Path.cwd()), None, as_json)


@click.command(params=[TARGET_OPTIONS[-1], *LOOP_OPTIONS, *RUNNER_OPTIONS])
@click.argument("run_id", metavar="[ID]", required=False)
@json_option
def resume(run_id: str | None, as_json: bool, **values: Any) -> None:
    """Continue a run, by its id or its goal's.

    A budget that is spent, or that you give again, counts from now.

    \b
    Example:
      go-loop resume status-page --max-minutes 30
    """
    _drive(from_values("", {**values, "resume": True}, Path.cwd()), run_id, as_json)


@click.command()
@click.option("--agent", is_flag=True, help="The text is what would follow /go-agent.")
def start(agent: bool) -> None:
    """Do what /go does, for the calling session.

    The model calls this at the end of the interview, with the text on standard input.

    \b
    Example:
      echo 'plans/auth/prd.json --once' | go-loop start
    """
    session = os.environ.get("CLAUDE_CODE_SESSION_ID")
    if not session or os.environ.get("GO_LOOP_HEADLESS"):
        raise Refusal("`start` is for an interactive Claude Code session. Use `go-loop run`.")
    live = lookup.live_run(records_here())
    if live:
        lookup.refuse_own_agent(live, "start or change a run while this one is live")
    text = sys.stdin.buffer.read().decode(errors="replace")
    if agent:
        return say(run_agent_command(text, Path.cwd()))
    opening = begin(from_text(text, Path.cwd()), {"session_id": session, "cwd": os.getcwd()})
    if not opening:
        raise Refusal("Nothing came on standard input. Give the text that would follow /go.")
    return say(f"{opening.for_person}\n\n{opening.for_agent}")
