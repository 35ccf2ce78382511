"""--effort for Claude Code, which silently lowers or drops a level that the model lacks."""

import json
import subprocess
from functools import cache
from pathlib import Path

from go_loop.backends.fields import table
from go_loop.backends.program import QUESTION_SECONDS
from go_loop.engine.errors import Refusal
from go_loop.store.files import json_lines
from go_loop.system.child import inherited_environment

LEVELS = ("low", "medium", "high", "xhigh", "max")
VARIABLE = "CLAUDE_CODE_EFFORT_LEVEL"  # If the person has set it, it would override the flag.
_QUESTION = {"type": "control_request", "request_id": "1", "request": {"subtype": "get_settings"}}


@cache
def check_effort(program: str, effort: str, model: str, folder: Path) -> None:
    """Ask Claude Code which level it would send. That calls no model."""
    if effort not in LEVELS:
        raise Refusal(f"Claude Code has no --effort {effort}. Use one of: {', '.join(LEVELS)}.")
    argv = [program, "-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose"]
    argv += ["--safe-mode", "--no-session-persistence", "--strict-mcp-config", f"--effort={effort}"]
    if model:
        argv.append(f"--model={model}")
    applied = _applied_settings(argv, inherited_environment() | {VARIABLE: effort}, folder)
    if "effort" not in applied:
        raise Refusal("Claude Code does not say which effort it uses. Update it, or drop --effort.")
    if applied["effort"] != effort:
        raise Refusal(
            f"Claude Code has no --effort {effort} for {applied.get('model')}, and would send "
            f"{applied['effort'] or 'none'}. Change --effort or the model."
        )


def _applied_settings(argv: list[str], env: dict[str, str], folder: Path) -> dict[str, object]:
    question = f"{json.dumps(_QUESTION)}\n".encode()
    try:
        result = subprocess.run(
            argv, input=question, capture_output=True, cwd=folder, env=env, timeout=QUESTION_SECONDS
        )
    except subprocess.TimeoutExpired:
        return {}
    for event in json_lines(result.stdout):
        if event.get("type") == "control_response":
            answer = table(table(event.get("response")).get("response"))
            return table(answer.get("applied"))
    return {}
