"""One turn of a fresh agent process: `claude -p`, or the person's own command."""

import math
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from go_loop.backends import permissions
from go_loop.backends.claude_events import Stream
from go_loop.backends.profile import Profile
from go_loop.engine.errors import Refusal
from go_loop.engine.facts import Turn
from go_loop.engine.messages import on_background_commands
from go_loop.engine.paths import moved, tree_of
from go_loop.engine.plan import Step
from go_loop.engine.run import Run, Usage
from go_loop.runs.iteration import message_for
from go_loop.runs.lookup import mark_of
from go_loop.store.records import Records
from go_loop.system.child import Reply, run_with_input
from go_loop.system.processes import own_mark
from go_loop.system.stopping import Stop


@dataclass
class Outcome:
    turn: Turn
    usage: Usage = field(default_factory=Usage)
    trouble: str = ""  # "fatal", "outage", "crash" or "overdue"
    cause: str = ""
    resets_at: float = 0


def claude_program() -> str:
    if program := shutil.which("claude"):
        return program
    raise Refusal("`claude` is not on PATH. Install Claude Code, or give --agent-cmd.")


def streaming_claude() -> list[str]:
    return [claude_program(), "-p", "--output-format", "stream-json", "--verbose"]


def check_commands(run: Run, steps: list[Step]) -> list[str]:
    own = [command for step in steps for command in step.verify]
    criteria = [criterion.cmd for criterion in run.plan.criteria if criterion.cmd]
    return [*run.suite.commands, *own, *criteria, *run.settings.verify_final]


def take_turn(
    records: Records, run: Run, step: Step, profile: Profile, usd: float, stop: Stop
) -> Outcome:
    settings, tree = run.settings, tree_of(run, step)
    model = step.model or settings.model
    rules = permissions.rules_for(run, tree, profile, check_commands(run, [step]))

    def on_tool(text: str) -> None:
        records.announce(
            run.id, {"kind": "tool", "step": step.id, "text": text, "tokens": stream.tokens}
        )

    stream = Stream(on_tool)
    guidance = profile.guidance
    if settings.agent_cmd:
        argv = ["/bin/sh", "-c", settings.agent_cmd]
    else:
        guidance = f"{guidance}\n\n{on_background_commands(run)}".strip()
        argv = [*streaming_claude(), "--add-dir", tree, *permissions.flags_for(run, rules)]
        argv += [f"--model={model}"] * bool(model)
        argv += [f"--max-budget-usd={max(usd, 0.0001):.4f}"] * (usd < math.inf)
    reply = run_with_input(
        argv,
        Path(moved(run, run.folder, tree)),
        {
            mark_of(run): "1",
            own_mark(): "1",
            "GO_LOOP_HEADLESS": "1",
            "GO_LOOP_STEP": step.id,
            "GO_LOOP_MODEL": model,
        },
        message_for(run, step, guidance),
        records.folder(run.id) / "turns" / str(run.spent.iterations),
        settings.iteration_timeout,
        stop,
        on_line=(lambda _: None) if settings.agent_cmd else stream.read,
        keep_daemons=run.plan.mode == "goal",  # its criteria may be about a server
        has_finished=stream.only_a_shell_is_left,
    )
    return _plain_outcome(reply) if settings.agent_cmd else _claude_outcome(reply, stream, rules)


def _cause(reply: Reply, text: str) -> str:
    return (
        f"exit status {reply.exit_status}: {(text or reply.errors).strip()[-500:] or 'no output'}"
    )


def _plain_outcome(reply: Reply) -> Outcome:
    if reply.exit_status == 0:
        return Outcome(Turn(reply.output))
    trouble = "overdue" if reply.exit_status is None else "crash"
    return Outcome(Turn(), trouble=trouble, cause=_cause(reply, reply.errors or reply.output))


def _claude_outcome(reply: Reply, stream: Stream, rules: permissions.Rules) -> Outcome:
    trouble = "overdue" if reply.exit_status is None and not stream.result else stream.trouble
    turn = Turn() if trouble else Turn(stream.text, stream.used_tools)
    turn.denied = [permissions.denial_in_words(*denial, rules) for denial in stream.denials]
    usage = Usage(usd=stream.usd, tokens=stream.tokens)
    return Outcome(turn, usage, trouble, _cause(reply, stream.text), stream.resets_at)
