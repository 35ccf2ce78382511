"""Reading the events of `claude -p`. Only fields are believed, and unknown events are skipped."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from go_loop.store.files import json_lines

LINGER_SECONDS = 2
# Without cache reads, which cost little and would drown the rest.
_TOKENS = ("input_tokens", "output_tokens", "cache_creation_input_tokens")
_NEEDS_A_PERSON = ("authentication_failed", "billing_error", "oauth_org_not_allowed")


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _tables(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _amount(value: object) -> float:
    return value if isinstance(value, int | float) and 0 < value < math.inf else 0


def _tokens(usage: object) -> int:
    return int(sum(_amount(_table(usage).get(name)) for name in _TOKENS))


@dataclass
class Stream:
    on_tool: Callable[[object, object, int], None]
    result: dict[str, Any] = field(default_factory=dict)
    used_tools: bool = False
    resets_at: float = 0
    _error: str = ""
    _last_words: str = ""
    _background: list[str] = field(default_factory=list)  # the kinds of task that still run
    _idle_since: float = math.inf
    _tokens_by_message: dict[str, int] = field(default_factory=dict)

    def read(self, line: bytes) -> None:
        for event in json_lines(line):
            limit = _table(event.get("rate_limit_info"))
            if event.get("type") == "result":
                self.result, self._idle_since = event, time.monotonic()
            elif event.get("subtype") == "background_tasks_changed":
                self._background = [str(t.get("task_type")) for t in _tables(event.get("tasks"))]
                self._idle_since = math.inf  # the host begins a turn when a task ends
            elif event.get("type") == "assistant":
                self._idle_since = math.inf
                self._error = str(event.get("error", ""))
                self._read_message(_table(event.get("message")))
            elif limit.get("status") == "rejected":
                self.resets_at = _amount(limit.get("resetsAt"))

    def _read_message(self, message: dict[str, Any]) -> None:
        self._tokens_by_message[str(message.get("id"))] = _tokens(message.get("usage"))
        for block in _tables(message.get("content")):
            self._last_words = str(block.get("text") or "")
            if block.get("type") == "tool_use":
                self.used_tools = True
                self.on_tool(block.get("name"), block.get("input"), self.tokens)

    def only_a_shell_is_left(self) -> bool:
        """The turn is over, but the host would wait ten minutes for a server to end."""
        is_idle = time.monotonic() - self._idle_since > LINGER_SECONDS
        return is_idle and set(self._background) == {"local_bash"}

    @property
    def tokens(self) -> int:
        return max(_tokens(self.result.get("usage")), sum(self._tokens_by_message.values()))

    @property
    def usd(self) -> float:
        return _amount(self.result.get("total_cost_usd"))

    @property
    def text(self) -> str:
        """The result lacks the final message if that one spent the budget."""
        is_spent = self.result.get("subtype") == "error_max_budget_usd"
        return str(self.result.get("result") or (self._last_words if is_spent else ""))

    @property
    def denials(self) -> list[tuple[str, dict[str, Any]]]:
        denied = _tables(self.result.get("permission_denials"))
        return [(str(each.get("tool_name")), _table(each.get("tool_input"))) for each in denied]

    @property
    def trouble(self) -> str:
        """One of "fatal", "outage" and "crash", or nothing for a turn that simply ended."""
        status = _amount(self.result.get("api_error_status"))
        if not self.result:
            return "crash"
        if not self.result.get("is_error") or self.result.get("subtype") == "error_max_budget_usd":
            return ""
        if status in (401, 402, 403) or self._error in _NEEDS_A_PERSON:
            return "fatal"
        unreachable = not status and self.result.get("terminal_reason") == "api_error"
        return "outage" if status in (408, 429) or status >= 500 or unreachable else "crash"
