"""Where go-loop's own folders are."""

import os
import sys
from pathlib import Path

from go_loop.store.place import real_path

PACKAGE = Path(__file__).resolve().parent.parent
# How go-loop calls itself. -I keeps the modules of the project at hand out of it.
OWN_CLI = (sys.executable, "-I", "-X", "utf8", str(PACKAGE / "__main__.py"))


def home() -> Path:
    if chosen := os.environ.get("GO_LOOP_HOME"):
        return real_path(chosen)
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return real_path(data / "go-loop")


def user_config() -> Path:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return folder / "go-loop/config.toml"


def plugin_root() -> Path:
    """A wheel carries the plugin inside the package; a clone has it around the package."""
    carried = PACKAGE / "plugin"
    return carried if carried.is_dir() else PACKAGE.parent


def agent_file(name: str) -> Path:
    return home() / "agents" / f"{name}.json"
