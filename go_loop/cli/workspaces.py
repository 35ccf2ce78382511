"""The commands that look after workspaces: migrate, conflicts and reconcile."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from go_loop.cli.output import json_option, show
from go_loop.store.place import locate
from go_loop.workspaces import migration, reconciliation
from go_loop.workspaces.conflicts import find_conflicts

_agent = click.option("--agent", metavar="NAME", help="Only this agent's workspace.")
_dry_run = click.option(
    "--dry-run/--no-dry-run",
    default=True,
    help="Only show the plan (the default), or carry it out.",
)


@click.command()
@_agent
@_dry_run
@json_option
def migrate(agent: str | None, dry_run: bool, as_json: bool) -> None:
    """Convert workspaces from the older layout.

    PERSONA.md, BEHAVIORS.md and SKILLS.md become IDENTITY.md, and PROFILE.md becomes USER.md,
    after a backup.

    \b
    Example:
      go-loop agent migrate --agent night-shift --no-dry-run
    """
    reports = migration.migrate(locate(Path.cwd()).root, agent, dry_run)
    steps = [[f"{old} -> {new}" for old, new in report["moves"].items()] for report in reports]
    lines = _plan_lines(reports, steps, dry_run) if reports else ["Nothing to migrate."]
    show({"dry_run": dry_run, "workspaces": reports}, "\n".join(lines), as_json)


@click.command()
@json_option
def conflicts(as_json: bool) -> None:
    """List workspaces that exist in several places.

    Shows the search order, the copy that wins, and each file's size and date.

    \b
    Example:
      go-loop agent conflicts
    """
    report = find_conflicts(locate(Path.cwd()).root)
    show(report, "\n".join(_conflict_lines(report)), as_json)


@click.command()
@_agent
@click.option(
    "--strategy",
    type=click.Choice(reconciliation.STRATEGIES),
    default="merge",
    show_default=True,
    help="Unite the copies of each file, take the newest, or take the home folder's.",
)
@_dry_run
@json_option
def reconcile(agent: str | None, strategy: str, dry_run: bool, as_json: bool) -> None:
    """Bring a workspace's copies into the one that wins.

    Makes a backup first, and never changes a shadowed copy. Exits 2 if you must decide on a file.

    \b
    Example:
      go-loop agent reconcile --agent night-shift --no-dry-run
    """
    reports = reconciliation.reconcile(locate(Path.cwd()).root, agent, strategy, dry_run)
    steps = [["{name}: {action}. {detail}".format(**f) for f in each["files"]] for each in reports]
    lines = _plan_lines(reports, steps, dry_run) if reports else ["Nothing to reconcile."]
    show(
        {"dry_run": dry_run, "strategy": strategy, "workspaces": reports}, "\n".join(lines), as_json
    )
    if any(report["needs_person"] for report in reports):
        sys.exit(2)


def _plan_lines(
    reports: list[dict[str, Any]], steps: list[list[str]], dry_run: bool
) -> Iterator[str]:
    for report, its_steps in zip(reports, steps, strict=True):
        yield f"{report['name']}  {report['path']}"
        yield from (f"  {step}" for step in its_steps)
        if report["backup"]:
            yield f"  Backup: {report['backup']}"
    if dry_run:
        yield "Dry run: nothing was changed. Add --no-dry-run to carry this out."


def _conflict_lines(report: dict[str, Any]) -> Iterator[str]:
    yield "Search order:"
    for number, place in enumerate(report["search_order"], 1):
        yield f"  {number}. {place['source']:<11}  {place['path']}"
    for conflict in report["conflicts"]:
        yield f"\n{conflict['name']}"
        for copy in conflict["copies"]:
            yield f"  {copy['status']:<8}  {copy['path']}"
            for file in copy["files"]:
                yield f"    {file['name']:<12} {file['size']:>7} bytes  {file['modified']}"
    yield (
        "\nUnite them with `go-loop agent reconcile`." if report["conflicts"] else "\nNo conflicts."
    )
