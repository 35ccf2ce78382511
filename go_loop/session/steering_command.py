"""/go-add, /go-tell and /go-reload: the commands of those names, typed inside Claude Code."""

import os
import re
from pathlib import Path

from go_loop.engine.errors import Refusal
from go_loop.options.arguments import split
from go_loop.session.cli_call import call_cli


def steering_arguments(name: str, text: str) -> list[str]:
    verb = name.removeprefix("go-")
    if verb == "reload":
        return [verb, *text.split()]
    if verb == "add":
        options, title = split(text, ["--run", "--criterion"], ["--next"])
        return [verb, *options, "--", title]
    # A remark may well speak of options, so only its beginning is read as one.
    if named := re.match(r"\s*--run[\s=]+(\S+)", text):
        return [verb, "--run", named[1], "--", text[named.end() :]]
    return [verb, "--", text]


def run_steering_command(name: str, text: str, folder: Path) -> str:
    """The answer for the person, also if it is a refusal: the session's loop goes on either way."""
    env = dict(os.environ)
    env.pop("CLAUDE_CODE_SESSION_ID", None)  # It would pass for the session's agent.
    try:
        return call_cli(steering_arguments(name, text), folder, env)
    except Refusal as refusal:
        return f"go-loop: {refusal}"
