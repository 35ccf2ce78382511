"""The options of a start, defined once for `/go`, the CLI and the config files."""

import math
import os
import re
from typing import Any

import click

from go_loop.engine.plan import UNITS
from go_loop.engine.settings import MAX_VERIFY_SECONDS
from go_loop.options.purposes import Flag, Purpose


class Text(click.ParamType[str]):
    """Refuses the next flag as a value, which click would silently swallow."""

    name = "text"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not isinstance(value, str) or not value.strip() or re.match(r"--[a-z]", value):
            self.fail(f"it needs a value, and got {value!r}.", param, ctx)
        return value.strip()


class FullPath(Text):
    """A path that means the same in every folder, as one in the person's config file has to."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        path = os.path.expanduser(super().convert(value, param, ctx))
        if not os.path.isabs(path):
            self.fail(f"{value!r} is relative. Begin it with / or ~.", param, ctx)
        return path


class Amount(click.ParamType[float]):
    """A number above zero; with `units`, a length of time in seconds."""

    name = "number"

    def __init__(self, units: bool = False, most: float = math.inf) -> None:
        self.units, self.most = units, most

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        found = re.fullmatch(r"([0-9]{0,9}\.?[0-9]{1,9})([smh]?)", str(value).strip())
        if not found or not float(found[1]) or (found[2] and not self.units):
            example = "a time such as 90s, 30m or 2h" if self.units else "a number above 0"
            self.fail(f"{value!r} is not {example}.", param, ctx)
        amount = float(found[1]) * {"m": 60, "h": 3600}.get(found[2], 1)
        if amount > self.most:
            self.fail(f"the most is {self.most / 3600:g}h.", param, ctx)
        return amount


class Share(click.ParamType[float]):
    """In percent. Less than 1 is refused, since 0.8 is most likely meant as 80."""

    name = "percent"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        found = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?)%?", str(value).strip())
        if not found or not 1 <= float(found[1]) <= 100:
            self.fail(f"{value!r} is not a percentage from 1 to 100, such as 80.", param, ctx)
        return float(found[1])


def _value(names: str, metavar: str, text: str, kind: Any = None, many: bool = False) -> Flag:
    return Flag(names.split(), type=kind or Text(), multiple=many, metavar=metavar, help=text)


def _switch(name: str, text: str) -> Flag:
    return Flag([name], is_flag=True, help=text)


def _for(purpose: Purpose, *flags: Flag) -> tuple[Flag, ...]:
    for flag in flags:
        flag.purpose = purpose
    return flags


COUNT = click.IntRange(1, 999_999_999)
TIME = Amount(units=True)
EFFORT = click.Choice(["none", "minimal", "low", "medium", "high", "xhigh", "max"])
AGENT = click.Choice(["claude", "codex", "opencode"])

[UNIT_OPTION] = _for(
    Purpose.WORK,
    _value(
        "--unit",
        "task|section|file",
        "What makes one story in a Markdown plan.",
        click.Choice(UNITS),
    ),
)
[RELOAD_OPTION] = _for(Purpose.WORK, _switch("--reload", "Go on with your edited plan or goal."))
TARGET_OPTIONS = [
    *_for(
        Purpose.WORK,
        _value("--prd", "PATH", "Read this file as a plan, whatever its extension."),
        _value("--prompt-file", "PATH", "Read the task from a file."),
        _value("--trust-issue", "CODE", "Act on a stranger's issue. Its refusal gives the code."),
        _switch("--resume", "Continue the last run that has work left."),
    ),
    UNIT_OPTION,
    RELOAD_OPTION,
]
LOOP_OPTIONS = [
    *_for(
        Purpose.WORK,
        _value("--completion-promise", "TEXT", "What the agent writes when a task is done."),
        _value("--story", "ID", "Do only this story."),
        _value(
            "--trust-bot", "NAME", "A GitHub bot whose comments are work. Repeatable.", many=True
        ),
    ),
    *_for(
        Purpose.LIMITS,
        _switch("--once", "Do one turn, check it, then pause."),
        _value(
            "--max-iterations",
            "N",
            "A limit on turns. Default 50, or 2 per open story if more.",
            COUNT,
        ),
        _value("--max-minutes", "N", "A limit on working time.", Amount()),
        _value("--max-attempts", "N", "Move on to another story after N turns. Default 10.", COUNT),
        _value(
            "--stuck-after",
            "N",
            "Stop after N turns with no progress. Default 5; 0 is off.",
            click.IntRange(0),
        ),
        _switch("--keep-going", "If a story is blocked, go on with the next."),
        _value("--retry-wait", "TIME", "First wait after an API outage. Default 10s.", TIME),
    ),
    *_for(
        Purpose.CHECKS,
        _value("--verify", "CMD", "A command that must pass. Repeatable.", many=True),
        _value("--verify-final", "CMD", "Like --verify, but run only at the very end.", many=True),
        _value(
            "--verify-timeout",
            "TIME",
            "Deadline for one round of checks. Default 30m, at most 4h.",
            Amount(units=True, most=MAX_VERIFY_SECONDS),
        ),
        _switch("--tests", "Check a task with the project's own tests."),
        _switch("--no-tests", "The project has no tests."),
        _switch("--allow-known-failures", "Tolerate the tests that were failing at the start."),
        _value("--junit", "GLOB", "JUnit XML that the tests write. Repeatable.", many=True),
        _value("--protect", "GLOB", "Files that may not change. Repeatable.", many=True),
        _value("--ignore-dirty", "GLOB", "Files that may stay uncommitted. Repeatable.", many=True),
        _switch("--strict", "Allow the agent no exception (waiver) to a rule."),
    ),
    *_for(
        Purpose.EVIDENCE,
        _value(
            "--review",
            "WHEN",
            "auto (each story; default), unproven, always (tasks too), never.",
            click.Choice(["auto", "unproven", "always", "never"]),
        ),
        _value(
            "--final-review",
            "WHAT",
            "For the gaps in a finished plan: fix (default), list, never.",
            click.Choice(["fix", "list", "never"]),
        ),
        _value("--reviewer", "NAME", "claude, codex or opencode. Default: the run's agent.", AGENT),
        _value("--review-model", "NAME", "The reviewer's model. Default: the run's."),
        _value("--review-cmd", "CMD", "Another reviewer: prompt on stdin, JSON on stdout."),
        _switch("--require-evidence", "Send back a story that is neither proven nor reviewed."),
        _switch("--no-proof", "Do not run a story's tests on the old code."),
        _value(
            "--sandbox-path",
            "PATH",
            "A path that the old code may change. Repeatable.",
            FullPath(),
            many=True,
        ),
        _value(
            "--sandbox-port",
            "PORT",
            "A local port that the old code may reach. Repeatable.",
            click.IntRange(1, 65535),
            many=True,
        ),
        _switch("--no-sandbox", "Run the old code unconfined. For a disposable machine."),
    ),
    *_for(
        Purpose.AGENT,
        _value("--as workspace", "NAME", "Use this named agent's identity and notes."),
    ),
    *_for(
        Purpose.PLACE,
        _switch("--no-branch", "Stay on this branch, even if the plan names one."),
        _value("--commit-subject", "TEXT", "The subject of go-loop's own commits."),
    ),
]
RUNNER_OPTIONS = [
    *_for(
        Purpose.LIMITS,
        _value("--max-usd", "N", "A limit on cost.", Amount()),
        _value(
            "--max-usage", "PERCENT", "Begin nothing above this share of a subscription.", Share()
        ),
        _value("--iteration-timeout", "TIME", "Deadline for one agent turn. Default 2h.", TIME),
    ),
    *_for(
        Purpose.AGENT,
        _value("--agent", "NAME", "claude (the default), codex or opencode.", AGENT),
        _value("--agent-cmd", "CMD", "Another agent: prompt on stdin, reply on stdout."),
        _value("--model", "NAME", "The model, for stories that name none."),
        _value("--effort", "LEVEL", "How hard the model thinks, such as low or high.", EFFORT),
        _value("--escalate-to", "MODEL", "The model for a story that was sent back twice."),
    ),
    *_for(
        Purpose.PERMISSIONS,
        _value(
            "--allow", "RULE", "A further permission, as 'Bash(docker *)'. Repeatable.", many=True
        ),
        _value("--profile", "NAME", "auto, robotics, drone, server-ops, space or custom:PATH."),
        _value("--permission-mode", "MODE", "Passed on to claude."),
        _switch("--yolo", "Remove all permission guards."),
    ),
    *_for(
        Purpose.PLACE,
        _value("--jobs", "N", "Work on up to N stories at once.", click.IntRange(1, 64)),
        _switch("--independent", "Let stories with no declared dependencies go in any order."),
        _value("--setup", "CMD", "Prepares each new worktree. Repeatable.", many=True),
    ),
]
WORKTREE_OPTION, DETACH_OPTION = _for(
    Purpose.PLACE,
    _switch("--worktree", "Work on a new branch, in a worktree of its own."),
    _switch("--detach", "Return at once, and keep running without the terminal."),
)
AGENT_OPTIONS = [
    *_for(
        Purpose.TIMER,
        _value("--max-ticks", "N", "The most turns that the agent gets. Default 20.", COUNT),
        _value("--every", "TIME", "Time between ticks. Default 10m.", TIME),
        _switch("--no-timer", "Add no system timer; run `go-loop agent serve` instead."),
    ),
    *_for(
        Purpose.PLACE,
        _switch("--in-place", "Work in this tree, not in a worktree of its own."),
    ),
]
START_OPTIONS = [*TARGET_OPTIONS, *LOOP_OPTIONS, *RUNNER_OPTIONS]


def given(values: dict[str, Any]) -> dict[str, Any]:
    """Of click's values, those that the person gave."""
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in values.items()
        if value is not None and value is not False and value != ()
    }
