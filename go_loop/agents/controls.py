"""Pausing, resuming and stopping a background agent."""

import shlex
import time
from contextlib import suppress
from pathlib import Path

from go_loop.agents import roster, timer
from go_loop.agents.roster import Agent
from go_loop.engine.budget import stop_clock
from go_loop.engine.concerns import losses
from go_loop.engine.errors import Refusal
from go_loop.engine.text import some
from go_loop.git.snapshot import snapshot
from go_loop.git.worktree_contents import ignored_entries, out_of_sight
from go_loop.options.request import Request
from go_loop.runs.lifecycle.controls import halt
from go_loop.runs.lifecycle.resume import resume
from go_loop.runs.lookup import is_live, refuse_own_agent
from go_loop.store.home import agent_file


def pause(name: str) -> None:
    """A tick that is under way finishes; no further one begins."""
    with roster.edit(name) as agent:
        agent.paused = True
    roster.record(name, "pause")


def revive(agent: Agent) -> None:
    """Resume the agent's run, unless it has used all its ticks."""
    handle = agent.handle()
    run = handle.run
    if run.status != "complete" and run.budget.spent.iterations >= agent.max_ticks:
        raise Refusal(
            f"Agent {agent.name} has used its {agent.max_ticks} ticks. "
            f"To allow more: go-loop agent resume {agent.name} --max-ticks N"
        )
    if not is_live(run) or run.holder != agent.holder:
        resume(handle, Request(Path(run.folder), Path(run.home)), agent.holder)
        with handle.edit() as run:
            stop_clock(run, time.time())
    with handle.edit() as run:
        run.budget.limit.iterations = agent.max_ticks


def go_on(name: str, max_ticks: int | None) -> Agent:
    agent = roster.load(name)
    refuse_own_agent(agent.run(), "resume an agent or raise its --max-ticks")
    agent.max_ticks = ceiling = max_ticks or agent.max_ticks
    revive(agent)
    with roster.edit(name) as agent:
        agent.paused = False
        agent.due_at = time.time()
        agent.max_ticks = ceiling
    roster.record(name, "resume")
    return agent


def stop(name: str) -> str:
    """End its run and remove it. Its history, branch and notes stay."""
    try:
        agent = roster.load(name)
    except Refusal:
        if name not in roster.names():
            raise
        kept = agent_file(name).rename(agent_file(name).with_suffix(f".damaged-{int(time.time())}"))
        where = f"Its damaged file is kept as {kept}."
    else:
        with suppress(Refusal):
            handle = agent.handle()
            if handle.holder == agent.holder:
                halt(handle, "cancelled")
        with roster.lock():
            agent_file(name).unlink(missing_ok=True)
        where = _where_the_work_is(agent)
    roster.record(name, "stop")
    if not any(other.timer for other in roster.everyone()):
        timer.remove()
    return f"Agent {name} is stopped. {where}"


def uncommitted(agent: Agent) -> list[str]:
    """The files that exist only in the agent's worktree, uncommitted."""
    tree = Path(agent.tree)
    if not agent.branch or not tree.is_dir():
        return []
    return [*snapshot(tree).dirty, *ignored_entries(tree), *out_of_sight(tree)]


def _losses(agent: Agent) -> list[str]:
    with suppress(Refusal):
        return losses(agent.run())
    return []


def _where_the_work_is(agent: Agent) -> str:
    if not agent.branch:
        return "\n".join([agent.tree and f"Its work is in {agent.tree}.", *_losses(agent)])
    if files := uncommitted(agent):
        return (
            f"Its commits are on branch {agent.branch}, but these files are only in {agent.tree}: "
            f"{some(files, 10)}.\nCommit or copy what you want before you remove that folder. "
            f"To take the commits:\n  git merge {agent.branch}"
        )
    return (
        f"Its work is on branch {agent.branch}. To take it:\n"
        f"  git merge {agent.branch} && git worktree remove {shlex.quote(agent.tree)}"
    )
