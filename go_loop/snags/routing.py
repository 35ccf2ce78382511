"""Who hears of a case. Read from the person's own config file, never from a repository's."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from go_loop.engine.errors import Refusal
from go_loop.engine.masking import Secrets
from go_loop.snags.cases import Case
from go_loop.store.config import from_table, read_toml, refuse_unknown
from go_loop.store.home import user_config
from go_loop.store.secret_values import in_environment

KINDS = ("blocked", "stuck")


@dataclass
class Route:
    kinds: list[str] = field(default_factory=list)  # empty for all, as is projects
    projects: list[str] = field(default_factory=list)

    def takes(self, case: Case) -> bool:
        return case.kind in (self.kinds or KINDS) and case.project in (
            self.projects or [case.project]
        )


@dataclass
class Advisor(Route):
    command: str = ""
    timeout_seconds: int = 300
    max_cases: int = 3


@dataclass
class Webhook(Route):
    url: str = ""
    format: str = "json"


R = TypeVar("R", bound=Route)


def _routes(kind: type[R], name: str) -> list[R]:
    tables: Any = read_toml(user_config()).get(name, []) if user_config().is_file() else []
    where = f"{user_config()}: [[{name}]]"
    routes = []
    for table in tables if isinstance(tables, list) else [tables]:
        routes.append(from_table(kind, table, where))
        refuse_unknown(map(str, routes[-1].kinds), KINDS, "kind", where)
    return routes


def read_routes() -> tuple[list[Advisor], list[Webhook]]:
    advisors = _routes(Advisor, "advisor")
    webhooks = _routes(Webhook, "webhook")
    if not all(advisor.command.strip() for advisor in advisors):
        raise Refusal(f"{user_config()}: each [[advisor]] needs a command.")
    for webhook in webhooks:
        refuse_unknown([webhook.format], ("json", "slack"), "format", user_config())
        if not webhook.url.startswith(("http://", "https://")):
            raise Refusal(f"{user_config()}: each [[webhook]] needs an http or https url.")
    return advisors, webhooks


def send_webhooks(case: Case, event: str, log: Path) -> None:
    """Send the public summary from a process of its own, so that nothing waits for it."""
    text = case.public if event == "opened" else f"Advice was given for {case.public}"
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    plain = {"version": 1, "event": event, "id": case.id, "project": case.project}
    story_id = Secrets(frozenset(in_environment())).mask(case.step_id)
    plain |= {"story_id": story_id, "kind": case.kind, "summary": text}
    for webhook in (each for each in read_routes()[1] if each.takes(case)):
        body = {"text": escaped} if webhook.format == "slack" else plain
        # The job goes on standard input, since a webhook's address is a secret and argv is public.
        with open(log, "ab") as errors, tempfile.TemporaryFile() as job:
            job.write(json.dumps({"url": webhook.url, "body": body}).encode())
            job.seek(0)
            argv = [sys.executable, "-I", str(Path(__file__).with_name("webhook.py"))]
            subprocess.Popen(argv, stdin=job, stdout=errors, stderr=errors, start_new_session=True)
