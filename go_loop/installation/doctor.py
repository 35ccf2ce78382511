"""What go-loop needs, and whether it is there."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from shutil import which

from go_loop.agents import roster, timer
from go_loop.backends.claude import check_version
from go_loop.backends.codex import CODEX
from go_loop.backends.opencode import OPENCODE
from go_loop.backends.program import Program
from go_loop.checkouts.sandbox.choice import sandbox_for
from go_loop.engine.errors import Refusal
from go_loop.engine.settings import Settings
from go_loop.git.operations import check_no_operation
from go_loop.installation.plugin import registration
from go_loop.options.config import configured
from go_loop.runs import lookup
from go_loop.runs.requirements import check_git, check_test_tools
from go_loop.snags.cases import Case
from go_loop.snags.delivery import request_for
from go_loop.snags.notices import TRIAL
from go_loop.snags.routing import Webhook, read_routes
from go_loop.snags.webhook import post
from go_loop.store.codec import decode
from go_loop.store.failures import explain
from go_loop.store.home import user_config
from go_loop.store.records import Records
from go_loop.testing.discovery import discover

Probes = dict[str, Callable[[], str]]


@dataclass
class Diagnosis:
    name: str
    ok: bool
    detail: str


def examine(records: Records, notify: bool = False) -> list[Diagnosis]:
    root = records.place.root
    probes: Probes = {
        "python": lambda: f"{sys.version.split()[0]} at {sys.executable}",
        "git": check_git,
        "repository": lambda: check_no_operation(root),
        "tests": lambda: _tests(root),
        "sandbox": lambda: sandbox_for(Settings(**configured(root)[0])).in_words(),
        "claude": check_version,
        **{each.name: partial(_optional, each) for each in (CODEX, OPENCODE) if which(each.name)},
        "plugin": _plugin,
        "hooks": lambda: _hooks(root),
        "config": lambda: _config(root),
        "loop": lambda: _loop(records),
        "agents": _agents,
    }
    if notify:
        probes |= _webhook_probes()
    diagnoses = []
    for name, probe in probes.items():
        try:
            diagnoses.append(Diagnosis(name, True, probe()))
        except Exception as error:
            diagnoses.append(Diagnosis(name, False, explain(error)))
    return diagnoses


def _tests(root: Path) -> str:
    commands, folder = discover(Path.cwd(), root) or ([], root)
    return check_test_tools(commands, folder, root)


def _optional(program: Program) -> str:
    """An optional agent program. If it is unusable, that is no problem until a run asks for it."""
    try:
        return program.supported_version()
    except Refusal as refusal:
        return f"not usable as --agent or --reviewer. {refusal}"


def _plugin() -> str:
    found = registration()
    if found and not found.get("enabled"):
        raise Refusal("It is disabled. Run `claude plugin enable go-loop`.")
    return "installed" if found else "not installed; /go needs `go-loop install`, the CLI does not"


def _hooks(root: Path) -> str:
    personal = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    project = root / ".claude"
    for path in (
        project / "settings.local.json",
        project / "settings.json",
        personal / "settings.json",
    ):
        with suppress(OSError, ValueError, KeyError, TypeError):
            if json.loads(path.read_bytes())["disableAllHooks"]:
                raise Refusal(f"disableAllHooks is set in {path}. Remove it.")
            break
    return "not disabled in your settings"


def _config(root: Path) -> str:
    settings, remarks = configured(root)
    advisors, webhooks = read_routes()
    counts = f"{len(settings)} settings, {len(advisors)} advisors, {len(webhooks)} webhooks."
    return " ".join([counts, *remarks])


def _webhook_probes() -> Probes:
    """A webhook goes by its number, since its address is a secret."""
    webhooks: list[Webhook] = []
    with suppress(Refusal):  # The probe of the config says what is wrong with it.
        _, webhooks = read_routes()
    if not webhooks:
        return {"webhook": _no_webhook}
    return {f"webhook {n}": partial(_try_webhook, each) for n, each in enumerate(webhooks, 1)}


def _no_webhook() -> str:
    raise Refusal(f"There is none to try. Put a valid [[webhook]] in {user_config()}.")


def _try_webhook(webhook: Webhook) -> str:
    try:
        was_redirected = post(**request_for(webhook, TRIAL))
    except OSError as error:
        raise Refusal(f"The test failed: {error}. Check its url and format.") from error
    if was_redirected:
        raise Refusal("It redirects, which drops the message. Give the final address as its url.")
    text = f"it took a test message as {webhook.format}. Events: {', '.join(webhook.events)}."
    if "ended" not in webhook.events:
        text += ' Add "ended" to its events to hear when a run ends.'
    return text


def _loop(records: Records) -> str:
    for record in records.store.glob("runs/*/run.json"):
        records.load(record.parent.name)
    for case in records.store.glob("runs/*/cases/*.case.json"):
        decode(Case, case)
    if run := lookup.live_run(records):
        return f"{lookup.described(run.holder)} holds run {run.id}"
    if records.place.state_file.exists():
        raise Refusal("Nobody drives the loop here. Use `go-loop resume` or `go-loop cancel`.")
    return "none is running here"


def _agents() -> str:
    rows = [roster.agent_status(name) for name in roster.names()]
    trouble = [f"{r['name']}: {r['reason']}" for r in rows if r["status"] in ("broken", "blocked")]
    if any(agent.timer for agent in roster.everyone()):
        gone = (
            "" if timer.installed() else "The timer is gone; `go-loop agent resume NAME` sets it."
        )
        trouble += filter(None, [timer.problem() or gone])
    if trouble:
        raise Refusal(" ".join(trouble))
    return ", ".join(f"{row['name']} {row['status']}" for row in rows) or "none"
