"""The permission rules in the person's own Claude Code settings.

Claude Code enforces them itself, but does not say which of them denied something.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from go_loop.backends.fields import table
from go_loop.backends.permissions import Rules, covers, simple_commands
from go_loop.engine.errors import Refusal
from go_loop.engine.paths import moved
from go_loop.engine.run import Run
from go_loop.store.encoding import read_text

_MANAGED = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))
_EDITING_TOOLS = ("Edit", "Write", "NotebookEdit")


class OwnRule(NamedTuple):
    action: str  # "allow", "ask" or "deny"
    text: str
    file: Path

    @property
    def denies(self) -> bool:
        """Nobody is there to be asked."""
        return self.action != "allow"

    def matches(self, tool: str, arguments: dict[str, object]) -> bool:
        if self.text == tool:
            return True
        if tool == "Bash":
            parts = simple_commands(str(arguments.get("command", "")))
            return any(covers(self.text, part) for part in parts)
        name, _, pattern = self.text.removesuffix(")").partition("(")
        is_same_tool = name == tool or (name == "Edit" and tool in _EDITING_TOOLS)
        path = str(arguments.get("file_path", ""))
        ending = pattern.removeprefix("./").lstrip("~/")
        return is_same_tool and (not pattern or fnmatchcase(path, f"*/{ending}"))


def denial_among(own: list[OwnRule], tool: str, arguments: dict[str, object]) -> str:
    """The rule that denies this call, in words, or nothing."""
    for rule in own:
        if rule.denies and rule.matches(tool, arguments):
            where = f"your `{rule.action}` rule {rule.text} in {rule.file}"
            return f"denied by {where}, which beats --allow"
    return ""


def own_rules(run: Run, rules: Rules) -> list[OwnRule]:
    """Those that hold where the agent works."""
    user = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    files = [folder / "managed-settings.json" for folder in _MANAGED]
    files.append(user / "settings.json")
    for folder in dict.fromkeys([moved(run, run.folder, rules.tree), rules.tree, run.home]):
        files += [
            Path(folder, ".claude", name) for name in ("settings.json", "settings.local.json")
        ]
    return [rule for file in files if file.is_file() for rule in _rules_in(file)]


def _rules_in(file: Path) -> Iterator[OwnRule]:
    permissions = {}
    with suppress(Refusal, OSError, ValueError, RecursionError):  # Claude Code passes it over too.
        permissions = table(table(json.loads(read_text(file))).get("permissions"))
    for action in ("deny", "ask", "allow"):
        rules = permissions.get(action)
        if isinstance(rules, list):
            yield from (OwnRule(action, rule, file) for rule in rules if isinstance(rule, str))
