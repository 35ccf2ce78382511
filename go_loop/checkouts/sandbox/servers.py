"""The servers that are running now, which a confined command must not reach."""

import os
import re
import stat
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

# A socket that a container shares with its host is in no list of ours, so these are searched.
_USUAL_SOCKETS = ("run/*", "run/*/*", "run/user/*/*", "tmp/.s.*", "tmp/*.sock")


def listening_ports() -> set[int]:
    """The ports of TCP and UDP servers."""
    if sys.platform == "darwin":
        return _ports_from_netstat()
    connections = psutil.net_connections("inet")
    return {each.laddr.port for each in connections if each.laddr and not each.raddr}


def _ports_from_netstat() -> set[int]:
    """On macOS, psutil lists connections only for root."""
    table = subprocess.check_output(["/usr/sbin/netstat", "-an"], text=True, errors="replace")
    ports = re.findall(r"(?m)^(?:tcp|udp)\S* +\d+ +\d+ +\S+\.(\d+) +\*\.\*", table)
    return {int(port) for port in ports}


def socket_files() -> set[Path]:
    """The Unix sockets on Linux that have a path."""
    found = set()
    for path in {*_bound_paths(), *_paths_in_usual_places()}:
        with suppress(OSError):
            if stat.S_ISSOCK(os.stat(path).st_mode):
                found.add(path.resolve())
    return found


def _bound_paths() -> Iterator[Path]:
    for connection in psutil.net_connections("unix"):
        name = connection.laddr
        if not isinstance(name, str) or not name or name.startswith("@"):
            continue
        if os.path.isabs(name):
            yield Path(name)
        elif connection.pid:
            yield Path(f"/proc/{connection.pid}/cwd", name)


def _paths_in_usual_places() -> Iterator[Path]:
    for pattern in _USUAL_SOCKETS:
        with suppress(OSError):
            yield from Path("/").glob(pattern)
