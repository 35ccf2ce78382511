"""The repositories that a clone is connected to."""

import re
from pathlib import Path

from go_loop.git.calls import ask

# Either scheme://host/owner/name or user@host:owner/name. The host may be an alias for ssh.
_HOSTED = re.compile(r"(?:\w+://[^/]+/|[^/:]+:/?)([\w.-]+/[\w.-]+?)(?:\.git)?/?")


def hosted_repositories(tree: Path) -> dict[str, str]:
    """For each remote on a server, its "owner/name" in lower case."""
    found = {}
    for remote in (ask(tree, "remote") or "").splitlines():
        url = ask(tree, "config", f"remote.{remote}.url") or ""
        if hosted := _HOSTED.fullmatch(url):
            found[remote] = hosted[1].lower()
    return found


def upstream_of(tree: Path, branch: str) -> str:
    """The ref on a remote that the branch follows, such as refs/heads/main, or nothing."""
    return ask(tree, "config", f"branch.{branch}.merge") or ""
