"""Starting a background agent."""

import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from go_loop.agents import roster, timer
from go_loop.agents.roster import Agent
from go_loop.agents.ticks import concurrency
from go_loop.engine.budget import stop_clock
from go_loop.engine.errors import Refusal
from go_loop.engine.text import counted, duration
from go_loop.headless.launch import launch, vet
from go_loop.headless.own_worktree import own_worktree
from go_loop.options.request import Request
from go_loop.runs.lifecycle.controls import halt
from go_loop.runs.lifecycle.outlining import draft_with_no_doubts
from go_loop.store.home import agent_file
from go_loop.store.place import locate
from go_loop.store.records import Listener, Records
from go_loop.workspaces.places import check_name

DEFAULT_TICKS = 20
DEFAULT_EVERY = 600
_CARRIED = (
    "PATH",
    "LANG",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_DIR",
    "GO_LOOP_AGENTS_DIR",
    "GO_LOOP_AGENT_CONCURRENCY",
    "GO_LOOP_NO_NOTIFY",
)
# These choose the provider or hold a secret, so they are not stored.
_NOT_CARRIED = ("ANTHROPIC_", "CLAUDE_CODE_OAUTH", "CLAUDE_CODE_USE_", "HTTPS_PROXY", "HTTP_PROXY")
_NOT_CARRIED_FOR_OTHERS = (
    "OPENAI_",
    "CODEX_API_KEY",
    "OPENCODE_API_KEY",
    "OPENCODE_CONFIG_CONTENT",
)


def create_agent(name: str, request: Request, choices: dict[str, Any], listener: Listener) -> Agent:
    if request.resume or request.reload or {"jobs", "once"} & set(request.named):
        raise Refusal("--resume, --reload, --once and --jobs are for `go-loop run`, not an agent.")
    every = choices.get("every", DEFAULT_EVERY)
    wants_timer = "no_timer" not in choices
    agent = Agent(check_name(name), str(request.home), every, 0, wants_timer)
    agent.environment = {key: os.environ[key] for key in _CARRIED if key in os.environ}
    request.named = {"workspace": name, **request.named}
    vet(request)
    concurrency()
    at_home = Records(agent.records.place, listener)
    preview, _ = draft_with_no_doubts(at_home, request, agent.holder)
    ceiling = choices.get("max_ticks") or min(DEFAULT_TICKS, preview.settings.max_iterations)
    agent.max_ticks = min(ceiling, request.named.get("max_iterations", ceiling))
    request.named["max_iterations"] = agent.max_ticks
    with roster.lock():
        if agent_file(name).exists():
            raise Refusal(f"Agent {name} exists. Pick another name, or: go-loop agent stop {name}")
        roster.save(agent)  # A run counts as live only while its agent's file exists.
    try:
        with ExitStack() as until_started:
            if agent.records.place.git_dir and "in_place" not in choices:
                worktree = own_worktree(request, preview, name, "give --in-place")
                agent.branch = until_started.enter_context(worktree)
            records = Records(locate(request.folder), listener)
            handle = launch(records, request, agent.holder)
            with handle.edit() as run:
                stop_clock(run, time.time())
    except BaseException:
        agent_file(name).unlink(missing_ok=True)
        raise
    agent.run_id = run.id
    agent.tree = run.root
    agent.due_at = time.time()
    with roster.lock():
        if not agent_file(name).exists():
            halt(handle, "cancelled")
            raise Refusal(f"Agent {name} was stopped while it was starting.")
        roster.save(agent)
    roster.record(name, "start", run_id=run.id, task=run.plan.title, home=agent.home, tree=run.root)
    return roster.load(name)


def schedule(agent: Agent) -> list[str]:
    """Set the system's timer, and say what could keep it from working."""
    serve = "Keep `go-loop agent serve` running instead."
    if not agent.timer:
        return [f"No timer was added. {serve}"]
    try:
        timer.install()
        problem = timer.problem()
    except Refusal as refusal:
        problem = str(refusal)
    if problem := problem or _out_of_launchds_reach(agent):
        return [f"{problem} {serve}"]
    prefixes: tuple[str, ...] = _NOT_CARRIED
    fix = "Set them under env in Claude Code's settings.json."
    if (program := agent.run().settings.agent) != "claude":
        prefixes += _NOT_CARRIED_FOR_OTHERS
        fix = f"Store a login in {program} itself, or keep `go-loop agent serve` running."
    unseen = ", ".join(sorted(key for key in os.environ if key.upper().startswith(prefixes)))
    return [f"The timer will not see {unseen}. {fix}"] if unseen else []


def _out_of_launchds_reach(agent: Agent) -> str:
    for name in ("Documents", "Desktop", "Downloads") if sys.platform == "darwin" else ():
        if Path(agent.home).is_relative_to(Path.home().resolve() / name):
            return f"macOS does not let the timer read your {name} folder, where this project is."
    return ""


def introduction(agent: Agent) -> list[str]:
    run = agent.run()
    name = agent.name
    each_turn = max(agent.every, run.settings.iteration_timeout + run.settings.verify_timeout)
    longest = agent.max_ticks * each_turn
    return [
        f"Agent {name} started: {run.plan.title}",
        f"It ticks every {duration(agent.every)}, at most {counted(agent.max_ticks, 'time')}.",
        f"That is about {duration(agent.max_ticks * agent.every)}, and {duration(longest)} at the "
        "longest, if every turn and check runs to its deadline.",
        f"It works in {agent.tree}" + (f", on branch {agent.branch}." if agent.branch else "."),
        f"Watch: go-loop agent logs -f {name}",
        "List:  go-loop agent list",
        f"Stop:  go-loop agent stop {name}",
    ]
