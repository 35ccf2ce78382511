"""Claude Code, started as `claude -p`."""

import json
import math
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

from go_loop.backends import claude_effort, curl_rules, permission_words
from go_loop.backends.backend import Backend, Outcome
from go_loop.backends.claude_events import Stream
from go_loop.backends.claude_settings import denial_among, own_rules
from go_loop.backends.permissions import Rules
from go_loop.engine.errors import Refusal
from go_loop.engine.run import Run, Usage
from go_loop.engine.turn import Turn
from go_loop.system.child import Job, run_with_input
from go_loop.system.versions import require_version

OLDEST_FOR_HOOKS = (2, 1, 163)  # The first whose Stop hook takes additionalContext.
OLDEST_FOR_RUN = (2, 1, 259)  # The first with --permission-prompts.
OLDEST_FOR_INSTALL = (2, 1, 292)  # The first with `plugin install --marketplace`.
# Claude Code would stop a background subagent after ten minutes. --iteration-timeout bounds it.
_WAIT_FOR_SUBAGENTS = {"CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS": "0"}
_A_COMMIT = "git add -A && git commit -m message"


def claude_program() -> str:
    if program := shutil.which("claude"):
        return program
    raise Refusal("`claude` is not on PATH. Install Claude Code, or give --agent-cmd.")


def check_version(oldest: tuple[int, ...] = OLDEST_FOR_RUN, program: str = "") -> str:
    argv = [program or claude_program(), "--version"]
    result = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    return require_version(result.stdout.decode(errors="replace"), oldest, "Run `claude update`.")


class Claude(Backend):
    reports_usage = True
    takes_rules = True

    def check_installed(self) -> None:
        check_version()

    def check_effort(self, effort: str, model: str, folder: Path) -> None:
        claude_effort.check_effort(claude_program(), effort, model, folder)

    def describe(self, run: Run, rules: Rules) -> str:
        text = permission_words.in_words(run, rules)
        cause = denial_among(own_rules(run, rules), "Bash", {"command": _A_COMMIT})
        if cause and not run.settings.yolo:
            text += f"\nThe agent cannot commit: that is {cause}."
        has_marks = run.plan.has_stories and not all(step.has_no_mark for step in run.plan.steps)
        if has_marks and "/.claude/" in run.plan.path[len(run.root) :]:
            text += "\nClaude Code will not edit a PRD under .claude/ unattended. Move it out."
        return text

    def guidance(self, run: Run) -> str:
        if run.plan.criteria:
            return (
                "The checks run as soon as your turn ends, so wait for any build that they need. "
                "Start a server with run_in_background: it stays up."
            )
        return "Background commands end with your turn, so wait for any whose result you need."

    def take_turn(self, job: Job, run: Run, rules: Rules) -> Outcome:
        own = own_rules(run, rules)
        allowed = [rule.text for rule in own if not rule.denies]
        rules = replace(rules, curl_hosts=curl_rules.left_to_us(rules.curl_hosts, allowed))
        flags = ["--dangerously-skip-permissions"]
        if not run.settings.yolo:
            flags = ["--permission-mode", run.settings.permission_mode or "acceptEdits"]
            flags += ["--permission-prompts", "none"]
            flags += ["--allowedTools", *rules.all_allowing()]
            flags += ["--disallowedTools", *rules.all_denying()]
        job = replace(job, env=job.env | _WAIT_FOR_SUBAGENTS)
        outcome, stream = _run(job, ["--add-dir", rules.tree, *flags])
        denied = []
        for tool, arguments in stream.denials:
            cause = denial_among(own, tool, arguments)
            denied.append(permission_words.denial_in_words(tool, arguments, rules, cause))
        return replace(outcome, turn=outcome.turn._replace(denied=denied))

    def ask(self, job: Job) -> Outcome:
        return _run(job, ["--tools", "", "--strict-mcp-config"])[0]

    def review(self, job: Job, schema: dict[str, object]) -> Outcome:
        flags = ["--json-schema", json.dumps(schema), "--tools", "Read,Grep,Glob"]
        flags += ["--permission-mode", "dontAsk", "--no-session-persistence", "--strict-mcp-config"]
        outcome, stream = _run(job, [*flags, "--safe-mode"])  # No hooks, plugins or CLAUDE.md.
        answer = json.dumps(stream.result.get("structured_output"))
        return replace(outcome, turn=Turn(answer, failure=outcome.turn.failure))


def _run(job: Job, flags: list[str]) -> tuple[Outcome, Stream]:
    argv = [claude_program(), "-p", "--output-format", "stream-json", "--verbose", *flags]
    if job.model:
        argv.append(f"--model={job.model}")
    if job.effort:
        argv.append(f"--effort={job.effort}")
        job = replace(job, env=job.env | {claude_effort.VARIABLE: job.effort})
    if job.usd < math.inf:
        argv.append(f"--max-budget-usd={max(job.usd, 0.0001):.4f}")
    stream = Stream(job.on_tool)
    reply = run_with_input(argv, job, stream.read, stream.is_over)
    outcome = Outcome(usage=Usage(usd=stream.usd, tokens=stream.tokens, windows=stream.windows))
    if reply.exit_status is None and not stream.result:
        outcome.overdue = True
    elif failure := stream.failure(reply.failure(stream.text or reply.errors)):
        outcome.turn = Turn(failure=failure)
    else:
        outcome.turn = Turn(stream.text, stream.used_tools, earlier=stream.earlier_messages)
    return outcome, stream
