"""Linux, with Landlock, which is part of the kernel and needs no package and no privilege."""

import json
import sys
from pathlib import Path

from go_loop.checkouts.sandbox.access import Access
from go_loop.checkouts.sandbox.servers import listening_ports
from go_loop.engine.errors import Refusal

_SCRIPT = Path(__file__).with_name("enter_landlock.py")
_FIRST_UNPRIVILEGED_PORT = 1024


def launcher_with_own_network(access: Access) -> list[str]:
    if access.ports:
        raise Refusal("it cannot open a single port")
    return _launcher(access, closed_ports=None)


def launcher_with_closed_ports(access: Access) -> list[str]:
    """Landlock knows ports and not hosts. Closing the low ones shuts out DNS, SSH and the web."""
    closed = {*range(_FIRST_UNPRIVILEGED_PORT), *listening_ports()}
    return _launcher(access, closed_ports=sorted(closed - set(access.ports)))


def _launcher(access: Access, closed_ports: list[int] | None) -> list[str]:
    rules = {
        "import_path": sys.path,
        "paths": [str(path) for path in access.paths],
        "closed_ports": closed_ports,
    }
    return [sys.executable, "-IS", str(_SCRIPT), json.dumps(rules)]
