"""Reading the events of `claude -p`. It goes by their fields, and skips unknown events."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from go_loop.backends.claude_failures import api_failure
from go_loop.backends.fields import amount, table, tables
from go_loop.engine.run import Window
from go_loop.engine.turn import Failure
from go_loop.store.files import json_lines

LINGER_SECONDS = 3
NEXT_TURN_SECONDS = 120  # Claude Code begins another turn when a background task ends.
MOST_MESSAGES = 20
# Without cache reads, which cost little and would drown the rest.
_TOKENS = ("input_tokens", "output_tokens", "cache_creation_input_tokens")


def _tokens(usage: object) -> int:
    return int(sum(amount(table(usage).get(name)) for name in _TOKENS))


@dataclass
class Stream:
    on_tool: Callable[[object, object, int], None]
    result: dict[str, Any] = field(default_factory=dict)
    used_tools: bool = False
    resets_at: float = 0
    windows: dict[str, Window] = field(default_factory=dict)
    _error: str = ""
    _last_words: str = ""
    _background: list[str] = field(default_factory=list)  # the kinds of task that still run
    _over_at: float = math.inf
    _final_messages: dict[str, str] = field(default_factory=dict)  # By the message's id.
    _tokens_by_message: dict[str, int] = field(default_factory=dict)

    def read(self, line: bytes) -> None:
        for event in json_lines(line):
            limit = table(event.get("rate_limit_info"))
            self._read_windows(table(limit.get("unifiedWindows")))
            if event.get("type") == "result":
                self.result, self._over_at = event, time.monotonic() + LINGER_SECONDS
            elif event.get("subtype") == "background_tasks_changed":
                self._background = [str(t.get("task_type")) for t in tables(event.get("tasks"))]
                self._over_at = max(self._over_at, time.monotonic() + NEXT_TURN_SECONDS)
            elif event.get("type") == "assistant":
                self._over_at = math.inf
                self._error = str(event.get("error", ""))
                self._read_message(table(event.get("message")))
                if not event.get("parent_tool_use_id"):  # Otherwise it is a subagent's.
                    self._note_if_final(table(event.get("message")))
            elif limit.get("status") == "rejected":
                self.resets_at = amount(limit.get("resetsAt"))

    def _read_windows(self, reported: dict[str, Any]) -> None:
        for name, fields in reported.items():
            percent = round(100 * amount(table(fields).get("utilization")), 1)
            resets_at = amount(table(fields).get("resetsAt"))
            if resets_at:
                self.windows[name] = Window(name, percent, resets_at, time.time())

    def _read_message(self, message: dict[str, Any]) -> None:
        self._tokens_by_message[str(message.get("id"))] = _tokens(message.get("usage"))
        for block in tables(message.get("content")):
            self._last_words = str(block.get("text") or "")
            if block.get("type") == "tool_use":
                self.used_tools = True
                self.on_tool(block.get("name"), block.get("input"), self.tokens)

    def _note_if_final(self, message: dict[str, Any]) -> None:
        """Keep a message with no tool call, which was meant as final even if the turn went on."""
        name = str(message.get("id"))
        for block in tables(message.get("content")):
            if block.get("type") == "text":
                self._final_messages[name] = str(block.get("text"))
            elif block.get("type") == "tool_use":
                self._final_messages.pop(name, None)
        self._final_messages = dict(list(self._final_messages.items())[-MOST_MESSAGES:])

    @property
    def earlier_messages(self) -> list[str]:
        return [text for text in self._final_messages.values() if text.strip() != self.text.strip()]

    def is_over(self) -> bool:
        """Whether the result has come, and only a server or a hang keeps `claude` running."""
        return time.monotonic() > self._over_at and set(self._background) <= {"local_bash"}

    @property
    def tokens(self) -> int:
        return max(_tokens(self.result.get("usage")), sum(self._tokens_by_message.values()))

    @property
    def usd(self) -> float:
        return amount(self.result.get("total_cost_usd"))

    @property
    def text(self) -> str:
        """The agent's final message. The result lacks it if that message used up the budget."""
        is_spent = self.result.get("subtype") == "error_max_budget_usd"
        return str(self.result.get("result") or (self._last_words if is_spent else ""))

    @property
    def denials(self) -> list[tuple[str, dict[str, Any]]]:
        denied = tables(self.result.get("permission_denials"))
        return [(str(each.get("tool_name")), table(each.get("tool_input"))) for each in denied]

    def failure(self, cause: str) -> Failure | None:
        """None for a turn that simply ended."""
        is_spent = self.result.get("subtype") == "error_max_budget_usd"
        if is_spent or (self.result and not self.result.get("is_error")):
            return None
        status = int(amount(self.result.get("api_error_status")))
        failure = Failure("crash", cause)
        if status or self._error or self.result.get("terminal_reason") == "api_error":
            failure = api_failure(self._error, status, cause)
        after_work = bool(self.tokens or self.usd or self.used_tools)
        return failure._replace(after_work=after_work, resets_at=self.resets_at)
