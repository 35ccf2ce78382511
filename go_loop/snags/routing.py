"""Advisors and webhooks. Read from the person's own config file, never from a repository's."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from go_loop.engine.errors import Refusal
from go_loop.store.config import from_table, read_toml, refuse_unknown
from go_loop.store.home import user_config

KINDS = ("blocked", "stuck")
EVENTS = ("opened", "advised", "ended")
FORMATS = ("json", "slack", "ntfy", "discord")


@dataclass
class Route:
    kinds: list[str] = field(default_factory=list)  # empty for all, as is projects
    projects: list[str] = field(default_factory=list)

    def takes(self, project: str, kind: str) -> bool:
        """Only a case has a kind."""
        if kind and self.kinds and kind not in self.kinds:
            return False
        return not self.projects or project in self.projects


@dataclass
class Advisor(Route):
    command: str = ""
    timeout_seconds: int = 300
    max_cases: int = 3


@dataclass
class Webhook(Route):
    url: str = ""
    format: str = "json"
    events: list[str] = field(default_factory=lambda: ["opened", "advised"])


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
        refuse_unknown([webhook.format], FORMATS, "format", user_config())
        refuse_unknown(map(str, webhook.events), EVENTS, "event", user_config())
        if not webhook.events:
            raise Refusal(f"{user_config()}: events is empty. Name some of: {', '.join(EVENTS)}.")
        if not webhook.url.startswith(("http://", "https://")):
            raise Refusal(f"{user_config()}: each [[webhook]] needs an http or https url.")
    return advisors, webhooks
