"""Patterns in the language of `.gitignore`: matching files by them, and hiding files with them."""

import os
import re
from pathlib import Path

from go_loop.engine.text import joined
from go_loop.git import calls as git
from go_loop.store.files import write_atomic

_IGNORED = ("ls-files", "--others", "--ignored")


def ignored_files_matching(tree: Path, patterns: list[str]) -> list[str]:
    """The files that git ignores and that these lines name too."""
    ignored = set(git.paths(tree, *_IGNORED, "--exclude-standard", "--directory"))
    ignored_folders = tuple(entry for entry in ignored if entry.endswith("/"))
    excludes = ["--exclude=/.git"]
    for pattern in map(str.rstrip, patterns):
        if pattern and not pattern.startswith("#"):
            excludes.append(f"--exclude={pattern}")
    found = []
    for path in git.paths(tree, *_IGNORED, *excludes):
        is_ignored = path in ignored or path.startswith(ignored_folders)
        if is_ignored and not path.endswith("/"):
            found.append(path)
    return found


def hiding(tree: Path, paths: list[str], listing: Path) -> dict[str, str]:
    """The environment in which git takes these files, where they are untracked, for ignored."""
    inside = [path for path in paths if not path.startswith("../")]
    untracked = [path for path in inside if not git.read(tree, "ls-files", "--", path)]
    if not untracked:
        return {}
    patterns = _persons_patterns(tree)
    for path in untracked:
        escaped = re.sub(r"([][*?\\ ])", r"\\\1", path)
        patterns += os.fsencode(f"\n/{escaped}")
    write_atomic(listing, patterns)
    quoted = str(listing).replace("'", "'\\''")
    inherited = os.environ.get("GIT_CONFIG_PARAMETERS", "")
    return {"GIT_CONFIG_PARAMETERS": joined(" ", inherited, f"'core.excludesfile={quoted}'")}


def _persons_patterns(tree: Path) -> bytes:
    config_home = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    configured = git.ask(tree, "config", "--path", "core.excludesFile")
    file = tree / (configured or Path(config_home, "git/ignore"))
    return file.read_bytes() if file.is_file() else b""
