"""The commands that start or continue a run."""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from go_loop.cli.live import Screen
from go_loop.cli.output import PATH_OR_TEXT, json_option, records_here, say, show
from go_loop.engine.errors import Refusal
from go_loop.engine.report import details
from go_loop.engine.run import Holder
from go_loop.headless.detached import drive_what_is_handed_over, hand_over
from go_loop.headless.launch import launch, relaunch
from go_loop.headless.own_worktree import continued_in_worktree, launch_in_worktree
from go_loop.options.flags import (
    DETACH_OPTION,
    LOOP_OPTIONS,
    RELOAD_OPTION,
    RUNNER_OPTIONS,
    START_OPTIONS,
    WORKTREE_OPTION,
)
from go_loop.options.purposes import GroupedHelp
from go_loop.options.request import Request, from_text, from_values
from go_loop.runs import lookup
from go_loop.runs.handle import RunHandle
from go_loop.runs.lifecycle.resume import continued_by
from go_loop.session.agent_command import run_agent_command
from go_loop.session.begin import begin
from go_loop.store.records import Records


def _drive(take_run: Callable[[Records, Holder], RunHandle], detach: bool, as_json: bool) -> None:
    records = records_here()
    screen = Screen(records, as_json)
    if not detach:
        handle = take_run(records, lookup.holder_for("headless", "", os.getpid()))
        sys.exit(screen.drive(handle))
    handle = hand_over(records.place.root, lambda holder: take_run(records, holder))
    lines = [
        "It goes on without this terminal.",
        f"Watch: go-loop tail {handle.id}",
        f"Stop:  go-loop cancel --run {handle.id}",
    ]
    show(details(handle.run, time.time()), "\n".join(lines), as_json)


def _start_or_continue(
    request: Request, in_worktree: bool, records: Records, holder: Holder
) -> RunHandle:
    if in_worktree and request.kind:
        handle = continued_in_worktree(records, request)
    else:
        handle = continued_by(records, request, holder)
    if handle:
        if in_worktree and not handle.run.has_own_worktree:
            raise Refusal(f"Run {handle.id} works in your own tree. Leave out --worktree.")
        relaunch(handle, request, holder)
        return handle
    if not in_worktree:
        return launch(records, request, holder)
    if request.resume or request.reload:
        raise Refusal("No run of this has work left in a worktree. `go-loop list` shows them all.")
    return launch_in_worktree(records, request, holder)


def _resume(request: Request, run_id: str, records: Records, holder: Holder) -> RunHandle:
    handle = RunHandle(records, lookup.find(records, run_id))
    relaunch(handle, request, holder)
    return handle


@click.command(cls=GroupedHelp, params=[*START_OPTIONS, WORKTREE_OPTION, DETACH_OPTION])
@click.argument("target", default="", type=PATH_OR_TEXT)
@json_option
def run(target: str, worktree: bool, detach: bool, as_json: bool, **values: Any) -> None:
    """Work on a task, a PRD or a goal, unattended.

    Each iteration gets a fresh agent: `claude -p`, or the one that --agent names.

    \b
    Example:
      go-loop run plans/auth/prd.json --max-usd 20
      go-loop run TODO.md --worktree --detach
      go-loop run "fix the flaky tests" --completion-promise DONE --verify "npm test"
    """
    request = from_values(target, values, Path.cwd())
    _drive(partial(_start_or_continue, request, worktree), detach, as_json)


@click.command(
    cls=GroupedHelp, params=[RELOAD_OPTION, *LOOP_OPTIONS, *RUNNER_OPTIONS, DETACH_OPTION]
)
@click.argument("run_id", metavar="[ID]", required=False)
@json_option
def resume(run_id: str | None, detach: bool, as_json: bool, **values: Any) -> None:
    """Continue a run, by its id or its goal's.

    A budget that is spent, or that you give again, counts from now.

    \b
    Example:
      go-loop resume status-page --max-minutes 30
    """
    request = from_values("", {**values, "resume": True}, Path.cwd())
    if run_id:
        _drive(partial(_resume, request, run_id), detach, as_json)
    else:
        _drive(partial(_start_or_continue, request, False), detach, as_json)


@click.command(hidden=True)
def drive() -> None:
    """The process that --detach leaves behind."""
    drive_what_is_handed_over()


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
