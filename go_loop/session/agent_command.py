"""/go-agent: the words of `go-loop agent`, typed inside Claude Code."""

import re
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.options.flags import AGENT_OPTIONS, START_OPTIONS
from go_loop.options.request import split_options
from go_loop.plans.formats import FORMATS
from go_loop.session.cli_call import call_cli

# A first word is the name only if a quoted task, a file or an option follows it.
_QUOTES = "\"'“‘"
_SUFFIXES = "|".join(re.escape(suffix) for suffix in (*FORMATS, ".toml"))
_FILE = rf"\S+(?i:{_SUFFIXES})(?:\s+--|\s*$)"
_NAME = re.compile(rf"(\w[\w-]*)\s+(?=[{_QUOTES}@]|--|{_FILE})")


def agent_arguments(text: str) -> list[str]:
    verb, rest = [*text.split(maxsplit=1), "", ""][:2]
    if verb in ("tick", "serve") or (verb == "logs" and {"-f", "--follow"} & set(rest.split())):
        raise Refusal(f"That would hold up this session. Run `go-loop agent {verb}` in a terminal.")
    if verb != "start":
        return [verb or "list", *rest.split()]
    options = START_OPTIONS + AGENT_OPTIONS
    if named := _NAME.match(rest):
        after = rest[named.end() :]
        words, target = split_options(after, options)
        if after[0] not in _QUOTES or not after.startswith(target):  # the quotes held all of it
            return [verb, *words, "--", named[1], target]
    words, target = split_options(rest, options)
    return [verb, *words, "--", "default", target]


def run_agent_command(text: str, folder: Path) -> str:
    return call_cli(["agent", *agent_arguments(text)], folder)
