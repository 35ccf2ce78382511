"""The commands for background agents."""

from pathlib import Path
from typing import Any

import click

from go_loop.agents import controls, create, reflection, roster, ticks
from go_loop.cli import workspaces
from go_loop.cli.output import PATH_OR_TEXT, json_option, say, show
from go_loop.cli.terminal import event_line
from go_loop.cli.watching import print_events
from go_loop.engine.errors import Refusal
from go_loop.engine.events import Event
from go_loop.engine.text import duration, some
from go_loop.options.flags import AGENT_OPTIONS, START_OPTIONS, given
from go_loop.options.purposes import GroupedHelp
from go_loop.options.request import from_values
from go_loop.runs.lookup import is_live
from go_loop.system.stopping import on_signals

name_argument = click.argument("name", default="default")


@click.group(commands=[workspaces.migrate, workspaces.conflicts, workspaces.reconcile])
def agent() -> None:
    """Named loops that get one iteration per timer tick.

    \b
    Example:
      go-loop agent start night plans/auth/prd.json
    """


@agent.command(cls=GroupedHelp, params=[*AGENT_OPTIONS, *START_OPTIONS])
@click.argument("words", metavar="[NAME] TARGET", nargs=-1, type=PATH_OR_TEXT)
@json_option
def start(words: tuple[str, ...], as_json: bool, **values: Any) -> None:
    """Start an agent on a task, a PRD or a goal.

    \b
    Example:
      go-loop agent start night plans/auth/prd.json --every 15m --setup "npm ci"
    """
    choices = given({str(option.name): values.pop(str(option.name)) for option in AGENT_OPTIONS})
    if len(words) > 2:
        raise Refusal("Give at most a name and a target. Put quotes around a task.")
    has_target = not (values["prd"] or values["prompt_file"])
    name, target = [*words, "", ""][:2]
    if len(words) == 1 and has_target:
        name, target = "", name

    def tell(event: Event) -> None:
        say(event_line(event).plain, err=as_json)

    created = create.create_agent(
        name or "default", from_values(target, values, Path.cwd()), choices, tell
    )
    text = "\n".join(create.introduction(created) + create.schedule(created))
    show(roster.agent_status(created.name), text, as_json)


def _workspace(row: dict[str, Any]) -> str:
    if not (space := row.get("workspace")):
        return ""
    files = ", ".join(space["files"])
    pending = space["pending_notes"]
    return f"{space['path']} (layout {space['layout_version']}; {files}; {pending} notes pending)"


@agent.command("list")
@json_option
def list_agents(as_json: bool) -> None:
    """List the agents on this machine.

    \b
    Example:
      go-loop agent list --json
    """
    rows = [roster.agent_status(name) for name in roster.names()]
    lines = [
        f"{roster.in_a_line(row)} · {row.get('task', '')}"
        + "".join(f"\n  {t}" for t in (row["reason"], _workspace(row)) if t)
        for row in rows
    ]
    show(rows, "\n".join(lines) or "There are no agents.", as_json)


@agent.command("show")
@name_argument
@json_option
def show_agent(name: str, as_json: bool) -> None:
    """Show an agent, and where its work is.

    \b
    Example:
      go-loop agent show night
    """
    found = roster.load(name)
    row = roster.agent_status(name) | {"uncommitted": controls.uncommitted(found)}
    shown = row | {key: some(row.get(key, [])) for key in ("open_cases", "uncommitted")}
    shown |= {"every": duration(found.every), "workspace": _workspace(row)}
    lines = (
        f"{key.replace('_', ' ')}: {value}" for key, value in shown.items() if value or value == 0
    )
    show(row, "\n".join(lines), as_json)


@agent.command()
@name_argument
@click.option("-f", "--follow", is_flag=True, help="Follow its run's events until that ends.")
@json_option
def logs(name: str, follow: bool, as_json: bool) -> None:
    """Show an agent's history, even after it is stopped.

    \b
    Example:
      go-loop agent logs -f night
    """
    if follow:
        found = roster.load(name)
        return print_events(found.handle(), lambda: is_live(found.run()), as_json)
    rows = roster.history(name)
    lines = (
        " ".join(
            str(row[key]) for key in ("ts", "event", "tick", "task", "outcome") if row.get(key)
        )
        + (f" (${row['usd']:.2f})" if row.get("usd") else "")
        for row in rows
    )
    return show(rows, "\n".join(lines), as_json)


@agent.command()
@name_argument
@json_option
def pause(name: str, as_json: bool) -> None:
    """Give an agent no further ticks for now.

    \b
    Example:
      go-loop agent pause night
    """
    controls.pause(name)
    show(roster.agent_status(name), f"Agent {name} is paused. A tick under way finishes.", as_json)


@agent.command(params=[AGENT_OPTIONS[0]])
@name_argument
@json_option
def resume(name: str, max_ticks: int | None, as_json: bool) -> None:
    """Let an agent go on. If it has used all its ticks, raise --max-ticks.

    \b
    Example:
      go-loop agent resume night --max-ticks 40
    """
    warnings = create.schedule(controls.go_on(name, max_ticks))
    show(roster.agent_status(name), "\n".join([f"Agent {name} is due now.", *warnings]), as_json)


@agent.command()
@name_argument
@json_option
def stop(name: str, as_json: bool) -> None:
    """End and remove an agent. Its history, branch and notes stay.

    \b
    Example:
      go-loop agent stop night
    """
    show({"name": name, "status": "stopped"}, controls.stop(name), as_json)


@agent.command()
def tick() -> None:
    """Run whatever is due, and wait for it. The timer calls this.

    \b
    Example:
      go-loop agent tick
    """
    ticks.run_due(on_signals())


@agent.command()
def serve() -> None:
    """Run ticks in the foreground, for a machine with no cron or launchd.

    \b
    Example:
      go-loop agent serve
    """
    say("Serving agents. Ctrl-C ends it.")
    ticks.run_due(on_signals(), forever=True)


@agent.command()
@name_argument
@json_option
def reflect(name: str, as_json: bool) -> None:
    """Distil the latest run's lessons into the notes, in one model pass.

    \b
    Example:
      go-loop agent reflect night
    """
    backup = reflection.reflect(name, Path.cwd())
    show(
        {"name": name, "backup": str(backup)}, f"The notes are rewritten. Backup: {backup}", as_json
    )
