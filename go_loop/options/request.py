"""What the person asked to start: a target and the options that they named."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from go_loop.engine.errors import Refusal
from go_loop.engine.run import Usage
from go_loop.git.spelling import spelled_as_in_git
from go_loop.github.address import Address, address_in
from go_loop.options.arguments import split
from go_loop.options.config import configured
from go_loop.options.flags import (
    DETACH_OPTION,
    RUNNER_OPTIONS,
    START_OPTIONS,
    WORKTREE_OPTION,
    given,
)
from go_loop.plans.formats import has_plan_suffix, is_url, url_refusal
from go_loop.plans.registry import source_for
from go_loop.plans.source import Reading
from go_loop.store.encoding import read_text
from go_loop.store.place import locate, real_path

if TYPE_CHECKING:
    from go_loop.github.fetch import Fetched

_NEVER_A_TASK = (".json", ".jsonc", ".toml")


@dataclass
class Request:
    folder: Path  # where the person started
    home: Path  # the top of their working tree
    kind: str = ""  # "generic", "prd" or "goal", or nothing if no target was given.
    target: str = ""  # The text of a task, or the absolute path of a file.
    unit: str = ""
    resume: bool = False
    reload: bool = False
    named: dict[str, Any] = field(default_factory=dict)  # settings, by field name
    # defaults that any other source overrides
    presets: dict[str, Any] = field(default_factory=dict)
    # for the person, on how the request was understood
    remarks: list[str] = field(default_factory=list)
    spent: list[Usage] = field(default_factory=list)  # before there is a run, on an outline
    # For a URL, the target is where its copy will be. It is fetched only if a new run is drafted.
    address: Address | None = None
    trust_issue: str = ""
    fetched: "Fetched | None" = None

    def read(self) -> Reading:
        if not self.address:
            return source_for(self.kind, self.target, self.unit).read()
        if not self.fetched:
            from go_loop.github.fetch import fetch

            bots = (configured(self.home)[0] | self.named).get("trust_bot", [])
            self.fetched = fetch(self.address, locate(self.home), self.unit, bots, self.trust_issue)
        return self.fetched.read()


def from_text(text: str, folder: Path) -> Request:
    """Read the text after `/go`."""
    only_for_run = [WORKTREE_OPTION, DETACH_OPTION]
    options = [*START_OPTIONS, *only_for_run]
    words, target = split_options(text, options)
    try:
        command = click.Command("go", params=[*options], add_help_option=False)
        values = given(command.make_context("go", words).params)
    except click.UsageError as error:
        raise Refusal(error.format_message()) from error
    for option in RUNNER_OPTIONS:
        if option.name in values:
            raise Refusal(f"{option.opts[0]} is for `go-loop run` and /go-agent, not for /go.")
    for option in only_for_run:
        if option.name in values:
            raise Refusal(f"{option.opts[0]} is for `go-loop run` in a terminal, not for /go.")
    return from_values(target, values, folder)


def split_options(text: str, options: Sequence[click.Option]) -> tuple[list[str], str]:
    takes_value = [option.opts[0] for option in options if not option.is_flag]
    return split(text, takes_value, [option.opts[0] for option in options if option.is_flag])


def from_values(target: str, values: dict[str, Any], folder: Path) -> Request:
    named = given(values)
    prd, prompt_file = named.pop("prd", ""), named.pop("prompt_file", "")
    request = Request(real_path(folder), locate(folder).root, named=named)
    request.resume, request.reload = named.pop("resume", False), named.pop("reload", False)
    request.unit = named.pop("unit", "")
    request.trust_issue = named.pop("trust_issue", "")
    _choose_programs(named)
    if sum(bool(each.strip()) for each in (target, prd, prompt_file)) > 1:
        raise Refusal("Give one thing to work on: a task, a PRD, a goal file or --prompt-file.")
    if prd:
        _take_plan(request, prd, folder)
    elif prompt_file:
        text = read_text(find(prompt_file, folder))
        request.kind, request.target = "generic", text.replace("\r\n", "\n").strip("\n")
        if not text.strip():
            raise Refusal(f"{prompt_file} is empty. Write the task in it.")
    elif target.strip():
        _take_target(request, target, folder)
    if request.trust_issue and not request.address:
        raise Refusal("--trust-issue goes with an issue's URL. Give that too, or leave it out.")
    return request


def _take_target(request: Request, target: str, folder: Path) -> None:
    request.kind, request.target, name = "generic", target, target.strip()
    if not (address_in(name) or _is_a_path(name, folder)):
        return
    if "completion_promise" in request.named and not name.lower().endswith(_NEVER_A_TASK):
        request.remarks.append(
            f"{name} is taken as the words of a task, because of --completion-promise. To run it"
            " as a plan, leave that option out."
        )
        return
    _take_plan(request, name, folder)
    if name.lower().endswith(".toml") and not request.address:
        request.kind = "goal"


def _take_plan(request: Request, name: str, folder: Path) -> None:
    request.kind = "prd"
    request.address = address_in(name)
    if request.address:
        request.target = str(request.address.copy_for(locate(folder).store))
    else:
        request.target = str(find(name, folder))


def _choose_programs(named: dict[str, Any]) -> None:
    """Let --agent or --reviewer override a command from the config or from an earlier start."""
    for program, command in (("agent", "agent_cmd"), ("reviewer", "review_cmd")):
        if program in named and named.setdefault(command, ""):
            raise Refusal(f"Give --{program} or --{command.replace('_', '-')}, not both.")


def _is_a_path(target: str, folder: Path) -> bool:
    """Whether the text is a file's path, and not a task such as "tidy package.json"."""
    if is_url(target) or not (has_plan_suffix(target) or target.lower().endswith(".toml")):
        return False
    return len(target.split()) == 1 or os.path.isfile(find(target, folder))


def find(name: str, folder: Path) -> Path:
    """A path as typed, from the current folder or else from the top of the working tree."""
    if "\0" in name:
        raise Refusal("A path cannot hold a NUL character. Type it again.")
    if is_url(name):
        raise url_refusal(name)
    name = os.path.expanduser(name.removeprefix("@"))
    places = [folder / name, locate(folder).root / name]
    found = next(filter(os.path.exists, places), places[0])
    return spelled_as_in_git(real_path(found))
