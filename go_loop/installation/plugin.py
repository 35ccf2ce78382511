"""Registering the plugin that this package carries with Claude Code."""

import json
import shutil
import subprocess
from pathlib import Path

from go_loop.agents import timer
from go_loop.backends.claude import OLDEST_FOR_INSTALL, check_version, claude_program
from go_loop.engine.errors import Refusal
from go_loop.store.home import PACKAGE, home, plugin_root

PLUGIN = "go-loop@go-loop"
_PARTS = (".claude-plugin", "bin", "commands", "examples", "hooks")


def claude(*words: str) -> str:
    argv = [claude_program(), *words]
    result = subprocess.run(
        argv, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=300
    )
    if result.returncode:
        raise Refusal(
            f"`claude {' '.join(words)}` failed: {(result.stderr or result.stdout).strip()}"
        )
    return result.stdout


def registration() -> dict[str, object] | None:
    plugins = json.loads(claude("plugin", "list", "--json"))
    return next((plugin for plugin in plugins if plugin.get("id") == PLUGIN), None)


def install() -> Path:
    """Register a copy of the plugin at a fixed path.

    The package's own folder disappears when its environment is replaced.
    """
    check_version(OLDEST_FOR_INSTALL)
    target = home() / "plugin"
    draft = home() / "plugin.draft"
    shutil.rmtree(draft, ignore_errors=True)
    ignore = shutil.ignore_patterns("__pycache__", "plugin")
    shutil.copytree(PACKAGE, draft / "go_loop", ignore=ignore)
    for part in _PARTS:
        shutil.copytree(plugin_root() / part, draft / part, ignore=ignore)
    shutil.copy(plugin_root() / "requirements.txt", draft)
    (draft / "bin/go-loop").chmod(0o755)
    _unregister()
    shutil.rmtree(target, ignore_errors=True)
    draft.rename(target)
    claude("plugin", "install", "go-loop", "--marketplace", str(target))
    return target


def _unregister() -> None:
    if registration():
        claude("plugin", "uninstall", PLUGIN)
    marketplaces = json.loads(claude("plugin", "marketplace", "list", "--json"))
    if any(marketplace.get("name") == "go-loop" for marketplace in marketplaces):
        claude("plugin", "marketplace", "remove", "go-loop")


def uninstall() -> None:
    timer.remove()
    if shutil.which("claude"):
        _unregister()
    shutil.rmtree(home() / "plugin", ignore_errors=True)
