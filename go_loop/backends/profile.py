"""Profiles: presets of permissions, budgets and guidance for a kind of project."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from go_loop.engine.errors import Refusal
from go_loop.options.config import checked
from go_loop.store.config import from_table, read_toml, refuse_unknown

BUILT_IN = Path(__file__).with_name("profiles")
CUSTOM = "custom:"


@dataclass
class Profile:
    guidance: str = ""
    allow: list[str] = field(default_factory=list)
    deny: list[str] = field(default_factory=list)
    tools: dict[str, list[str]] = field(default_factory=dict)
    tool_folders: list[str] = field(default_factory=list)
    curl_hosts: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)


def locate_profile(name: str, folder: Path) -> Path:
    if name.startswith(CUSTOM):
        return folder / Path(name.removeprefix(CUSTOM)).expanduser()
    known = [*(path.stem for path in BUILT_IN.glob("*.toml")), f"{CUSTOM}PATH"]
    refuse_unknown([name], known, "profile", "--profile")
    return BUILT_IN / f"{name}.toml"


def read_profile(path: Path) -> Profile:
    table = read_toml(path)
    profile = from_table(Profile, table, path)
    for rules in (profile.allow, profile.deny, *profile.tools.values()):
        if not isinstance(rules, list) or not all(isinstance(rule, str) for rule in rules):
            raise Refusal(f"{path}: {rules!r} must be a list of texts.")
    for name in (*profile.tool_folders, *profile.curl_hosts):
        if not isinstance(name, str) or not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", name):
            raise Refusal(
                f'{path}: write {name!r} as a plain name, like ".venv/bin" or "localhost".'
            )
    profile.settings = checked(profile.settings, path)
    return profile
