"""The headings under which `--help` and /go-help list the options."""

from collections.abc import Iterable
from enum import Enum

import click


class Purpose(Enum):
    WORK = "What to work on"
    TIMER = "When it ticks"
    LIMITS = "When to stop"
    CHECKS = "Checks and rules"
    EVIDENCE = "The review and the proof"
    AGENT = "Who works"
    PERMISSIONS = "What the agent may do"
    PLACE = "Where the work goes"
    OUTPUT = "Output"


class Flag(click.Option):
    purpose: Purpose

    def get_help_extra(self, ctx: click.Context) -> click.types.OptionHelpExtra:
        return {}  # click would add a range such as [1<=x<=999999999].


def by_purpose(parameters: Iterable[click.Parameter]) -> dict[Purpose, list[click.Option]]:
    groups: dict[Purpose, list[click.Option]] = {purpose: [] for purpose in Purpose}
    for parameter in parameters:
        if isinstance(parameter, Flag):
            groups[parameter.purpose].append(parameter)
        elif isinstance(parameter, click.Option):  # --json and --help
            groups[Purpose.OUTPUT].append(parameter)
    return {purpose: options for purpose, options in groups.items() if options}


class GroupedHelp(click.Command):
    """A command with too many options for one list."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for purpose, options in by_purpose(self.get_params(ctx)).items():
            rows = [option.get_help_record(ctx) for option in options]
            with formatter.section(purpose.value):
                formatter.write_dl([row for row in rows if row])
