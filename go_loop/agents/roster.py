"""The background agents on this machine: one JSON file each, and an append-only history."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from go_loop.engine.errors import Refusal
from go_loop.engine.run import Holder, Run
from go_loop.engine.summaries import open_cases
from go_loop.runs.handle import RunHandle
from go_loop.runs.lookup import is_abandoned, is_alive
from go_loop.store import codec
from go_loop.store.files import (
    FORMAT_VERSION,
    append_line,
    json_lines,
    locked,
    timestamp,
    write_atomic,
)
from go_loop.store.home import agent_file, home
from go_loop.store.place import locate
from go_loop.store.records import Records
from go_loop.workspaces.places import check_name, describe


@dataclass
class Agent:
    name: str
    home: str  # the person's working tree
    every: float
    max_ticks: int
    timer: bool
    # Variables that cron would not set, such as PATH. Never a secret.
    environment: dict[str, str] = field(default_factory=dict)
    run_id: str = ""
    tree: str = ""
    branch: str = ""
    due_at: float = 0
    paused: bool = False
    ticker: Holder = field(default_factory=lambda: Holder("headless", gone=True))
    waiting_since: float = 0  # When its tick began to wait for a free slot, or 0 once it has one.
    last: str = ""

    @property
    def holder(self) -> Holder:
        return Holder("agent", self.name)

    @property
    def records(self) -> Records:
        # Any worktree of the repository leads to its runs, and the person's may be gone by now.
        is_gone = self.tree and not os.path.isdir(self.home)
        return Records(locate(Path(self.tree if is_gone else self.home)))

    @contextmanager
    def in_its_environment(self) -> Iterator[None]:
        """Use the environment that the agent's ticks get, instead of the caller's."""
        ours = dict(os.environ)
        os.environ.update(self.environment)
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(ours)

    def run(self) -> Run:
        if not self.run_id or not self.records.record(self.run_id).exists():
            raise Refusal(
                f"It has no run in {self.home}. Remove it: go-loop agent stop {self.name}"
            )
        return self.records.load(self.run_id)

    def handle(self) -> RunHandle:
        return RunHandle(self.records, self.run())


@contextmanager
def lock() -> Iterator[None]:
    with locked(home() / "agents" / ".roster.lock"):  # no agent's name starts with a dot
        (home() / "agents").chmod(0o700)  # a tick's outcome may be confidential
        yield


def load(name: str) -> Agent:
    if not agent_file(check_name(name)).exists():
        raise Refusal(f"There is no agent {name}. `go-loop agent list` shows them.")
    return codec.decode(Agent, agent_file(name))


def save(agent: Agent) -> None:
    write_atomic(agent_file(agent.name), codec.encode(agent))


@contextmanager
def edit(name: str) -> Iterator[Agent]:
    with lock():
        agent = load(name)
        yield agent
        save(agent)


def names() -> list[str]:
    return sorted(path.stem for path in (home() / "agents").glob("*.json"))


def everyone() -> list[Agent]:
    """A damaged file must not stop the other agents; `agent_status` reports it."""
    agents = []
    for name in names():
        with suppress(Refusal):
            agents.append(load(name))
    return agents


def history_file(name: str) -> Path:
    return home() / "agents" / f"{check_name(name)}.history.jsonl"


def record(name: str, event: str, **details: object) -> None:
    row = {"version": FORMAT_VERSION, "ts": timestamp(), "event": event, **details}
    append_line(history_file(name), json.dumps(row))


def history(name: str) -> list[dict[str, Any]]:
    if not history_file(name).exists():
        raise Refusal(f"No agent {name} has run here. `go-loop agent list` shows them.")
    return list(json_lines(history_file(name).read_bytes()))


def _status(agent: Agent, run: Run) -> str:
    if not run.running or is_abandoned(run):
        return "interrupted" if run.running else run.status
    if is_alive(agent.ticker):
        return "waiting" if agent.waiting_since else "running"
    return "paused" if agent.paused else "scheduled"


def in_a_line(row: dict[str, Any]) -> str:
    cases = "".join(f" · open case {case}" for case in row.get("open_cases", ()))
    return f"{row['name']}: {row['status']} · {row['ticks']}/{row['max_ticks']} ticks{cases}"


def agent_status(name: str) -> dict[str, Any]:
    row: dict[str, Any] = {"name": name, "status": "broken", "ticks": 0, "max_ticks": 0}
    try:
        agent = load(name)
        row |= {"max_ticks": agent.max_ticks, "every": agent.every, "run_id": agent.run_id}
        row |= {"tree": agent.tree, "branch": agent.branch}
        if not agent.run_id:
            return row | {"status": "starting", "reason": ""}
        run = agent.run()
        row |= {
            "task": run.plan.title,
            "ticks": run.budget.spent.iterations,
            "usd": run.budget.spent.usd,
        }
        row |= {"reason": run.reason or agent.last, "open_cases": open_cases(run)}
        row["next_tick"] = timestamp(agent.due_at) if run.running and not agent.paused else None
        with agent.in_its_environment():
            row["workspace"] = describe(run.settings.workspace, Path(agent.home))
        row["status"] = _status(agent, run)
    except Refusal as refusal:
        row["reason"] = str(refusal)
    if row["status"] == "waiting":
        row["reason"] = "waiting its turn (GO_LOOP_AGENT_CONCURRENCY)"
    return row
