"""The paths that the person's own Codex profile denies, which go-loop's profile would open."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from go_loop.backends.codex_session import codex_home
from go_loop.backends.fields import table
from go_loop.store.config import read_toml
from go_loop.store.place import locate

_DENIALS = ("deny", "none")


def denied_paths(folder: Path) -> dict[str, Any]:
    """As entries of a profile's `filesystem` table."""
    homes = [Path("/etc/codex"), codex_home(), locate(folder).root / ".codex", folder / ".codex"]
    files = [home / "config.toml" for home in homes]
    configs = [read_toml(file) for file in files if file.is_file()]
    denied: dict[str, Any] = {}
    for profile in _profiles_in_use(configs):
        for path, access in table(profile.get("filesystem")).items():
            if access in _DENIALS:
                denied[path] = access
            elif inner := {name: mode for name, mode in table(access).items() if mode in _DENIALS}:
                denied[path] = table(denied.get(path)) | inner
    return denied


def _profiles_in_use(configs: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Each default profile, and those that it extends."""
    names = [str(config.get("default_permissions")) for config in configs]
    seen = set()
    while names:
        name = names.pop()
        if name in seen:
            continue
        seen.add(name)
        for config in configs:
            profile = table(table(config.get("permissions")).get(name))
            names.append(str(profile.get("extends")))
            yield profile
