"""The command that removes old runs and worktrees."""

import sys
import time

import click

from go_loop import cleaning
from go_loop.cleaning import Item
from go_loop.cli.output import json_option, records_here, say, show
from go_loop.engine.text import counted, one_line, shortened


@click.command()
@click.option(
    "--older-than",
    "days",
    metavar="DAYS",
    type=click.IntRange(0, 100_000),
    default=14,
    help="Only runs that ended this long ago. Default 14.",
)
@click.option("--yes", is_flag=True, help="Remove without asking.")
@json_option
def clean(days: int, yes: bool, as_json: bool) -> None:
    """Remove old runs, and worktrees whose work has landed.

    It shows its plan and asks first. What a resume or a backup needs is kept.

    \b
    Example:
      go-loop clean --older-than 7
    """
    records = records_here()
    ended_before = time.time() - days * 86_400
    plan = cleaning.plan_cleaning(records, ended_before)
    can_go = [item for item in plan if not item.kept_because]
    if not as_json:
        for item in sorted(plan, key=lambda item: not item.kept_because):
            say(_in_words(item))
    may_ask = bool(can_go) and sys.stdin.isatty() and not as_json
    agreed = yes or (may_ask and click.confirm("Remove these?"))
    removed = cleaning.clean(records, can_go, ended_before) if agreed else []
    if removed:
        runs = sum(item.kind == "run" for item in removed)
        text = f"Removed {counted(runs, 'run')} and {counted(len(removed) - runs, 'worktree')}."
    elif can_go:
        text = "Nothing was removed." + ("" if may_ask or yes else " To go ahead, add --yes.")
    else:
        text = f"Nothing older than {counted(days, 'day')} can go (see --older-than)."
    show([item._asdict() | {"removed": item in removed} for item in plan], text, as_json)


def _in_words(item: Item) -> str:
    name = f"{item.kind} {item.name} ({shortened(one_line(item.title), 40)})"
    return f"Keep {name}: {item.kept_because}" if item.kept_because else f"Remove {name}"
