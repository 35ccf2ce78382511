"""The timer's tick: one headless iteration for every agent that is due."""

import multiprocessing
import os
import time
from contextlib import suppress
from multiprocessing.process import BaseProcess

from go_loop.agents import roster
from go_loop.agents.controls import revive
from go_loop.agents.roster import Agent
from go_loop.backends.registry import backend_for, check_reviewer
from go_loop.engine.budget import stop_clock
from go_loop.engine.errors import Interrupted, Refusal
from go_loop.engine.events import Event
from go_loop.engine.text import printable
from go_loop.engine.transitions import goes_on_after_advice, restart_clock
from go_loop.headless.runner import Runner
from go_loop.runs.handle import RunHandle
from go_loop.runs.lifecycle.finish import finish
from go_loop.runs.lookup import holder_for, is_alive
from go_loop.store.failures import explain
from go_loop.store.files import locked
from go_loop.store.home import home
from go_loop.system.processes import end_tagged
from go_loop.system.stopping import Stop, on_signals, wait

DEFAULT_CONCURRENCY = 3
_WORTH_KEEPING = ("passed", "rejected", "waiting", "snag", "remark", "ended")


def concurrency() -> int:
    text = os.environ.get("GO_LOOP_AGENT_CONCURRENCY") or str(DEFAULT_CONCURRENCY)
    if not text.isdecimal() or not int(text):
        raise Refusal(f"GO_LOOP_AGENT_CONCURRENCY is {text!r}. Set it to a whole number above 0.")
    return int(text)


def is_due(agent: Agent) -> bool:
    # An agent is due slightly early, since cron never fires exactly on time.
    slack = min(5, agent.every / 20)
    if agent.paused or time.time() < agent.due_at - slack:
        return False
    with suppress(Refusal):
        run = agent.run()
        is_live = run.running or goes_on_after_advice(run, time.time())
        return run.holder == agent.holder and is_live
    return False


def run_due(stop: Stop, forever: bool = False) -> None:
    """Each agent gets a process, since each has an environment of its own."""
    concurrency()
    workers: dict[str, BaseProcess] = {}
    with suppress(Interrupted):
        _spawn_due(workers)
        while forever or any(worker.is_alive() for worker in workers.values()):
            wait(0.5 if forever else 0.05, stop)
            if forever:
                _spawn_due(workers)
    for worker in workers.values():
        worker.terminate()
    for worker in workers.values():
        worker.join()


def _spawn_due(workers: dict[str, BaseProcess]) -> None:
    for agent in sorted(roster.everyone(), key=lambda agent: agent.due_at):
        is_ours = agent.name in workers and workers[agent.name].is_alive()
        if not is_ours and not is_alive(agent.ticker) and is_due(agent):
            workers[agent.name] = multiprocessing.get_context("spawn").Process(
                target=_tick, args=[agent.name]
            )
            workers[agent.name].start()


def _tick(name: str) -> None:
    signalled = on_signals()
    parent = multiprocessing.parent_process()

    def stop() -> bool:
        return signalled() or not (parent and parent.is_alive())

    with locked(home() / "agents" / f"{name}.lock", wait=False) as is_ours:
        try:
            if is_ours and is_due(agent := roster.load(name)):
                os.environ.update(agent.environment | _own_cap())
                _iterate(_await_turn(name, stop), stop)
        except Interrupted:
            pass
        except Exception as error:
            if name in roster.names():  # or it was stopped meanwhile, which is no failure
                _finish(name, f"failed: {explain(error)}", 0, 0)


def _own_cap() -> dict[str, str]:
    return {key: os.environ[key] for key in ["GO_LOOP_AGENT_CONCURRENCY"] if key in os.environ}


def _await_turn(name: str, stop: Stop) -> Agent:
    """Wait for a free slot. Waiting ticks go in the order they came, and dead ones are skipped."""
    with roster.edit(name) as agent:
        agent.ticker = holder_for("headless", name, os.getpid())
        agent.waiting_since = time.time()
    while True:
        with roster.lock():
            agent = roster.load(name)
            if not is_due(agent):
                raise Interrupted
            others = [a for a in roster.everyone() if a.name != name and is_alive(a.ticker)]
            if sum(other.waiting_since < agent.waiting_since for other in others) < concurrency():
                agent.waiting_since = 0
                agent.due_at = time.time() + agent.every
                roster.save(agent)
                return agent
        wait(0.2, stop)


def _iterate(agent: Agent, stop: Stop) -> None:
    outcomes = ["worked"]

    def note(event: Event) -> None:
        if event["kind"] in _WORTH_KEEPING:
            outcomes.append(str(event["text"]))

    if not agent.run().running:
        revive(agent)
    handle = agent.handle()
    handle.records.listener = note
    with handle.edit() as before:
        crashed = bool(before.budget.clock)
        if before.running:
            restart_clock(before, time.time())
            before.budget.limit.iterations = min(before.budget.limit.iterations, agent.max_ticks)
    if crashed:
        end_tagged(before.process_tag)
        roster.record(
            agent.name, "tick", tick=before.budget.spent.iterations, outcome="killed", usd=0
        )
    pause = _work(handle, stop)
    with handle.edit() as after:
        if after.holder == agent.holder:
            stop_clock(after, time.time())
    was_cut_short = stop() or after.status == "cancelled"
    outcome = "cut short" if was_cut_short else outcomes[-1]
    _finish(
        agent.name,
        outcome,
        after.budget.spent.usd - before.budget.spent.usd,
        pause,
        after.budget.spent.iterations,
    )


def _work(handle: RunHandle, stop: Stop) -> float:
    """Do one iteration, unless a program has become unfit since the last, as by an update."""
    settings = handle.run.settings
    try:
        backend_for(settings).check_installed()
        check_reviewer(settings)
    except Refusal as refusal:
        if not stop():  # The signal also reaches the program, which then fails.
            handle.end("blocked", str(refusal))
            finish(handle)
        return 0
    return Runner(handle, stop).one_iteration()


def _finish(name: str, outcome: str, usd: float, pause: float, tick: int | None = None) -> None:
    roster.record(name, "tick", tick=tick, outcome=outcome, usd=round(usd, 6))
    with suppress(Refusal), roster.edit(name) as agent:
        agent.last = outcome
        agent.due_at = max(agent.due_at, time.time() + pause)
        agent.ticker.gone = True
    with suppress(OSError):
        print(f"{name}: {printable(outcome)}", flush=True)
