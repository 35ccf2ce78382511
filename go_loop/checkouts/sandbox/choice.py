"""The sandbox of a run: the first means that holds here, with what the person has opened in it."""

import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from go_loop.checkouts.sandbox import bubblewrap, landlock, seatbelt
from go_loop.checkouts.sandbox.access import Access
from go_loop.checkouts.sandbox.trial import Launcher, try_out
from go_loop.engine.errors import Refusal
from go_loop.engine.settings import Settings

# The strongest comes first.
MEANS: dict[str, dict[str, Launcher]] = {
    "linux": {
        "bubblewrap": bubblewrap.launcher,
        "Landlock with a network of its own": landlock.launcher_with_own_network,
        "Landlock": landlock.launcher_with_closed_ports,
    },
    "darwin": {"sandbox-exec": seatbelt.launcher},
}
WAY_OUT = (
    "If the tests need a database or a folder outside the sandbox, the person can open it with "
    "--sandbox-port or --sandbox-path, or give --no-sandbox on a disposable machine."
)
MOST_STARTS = 3  # A socket that goes away just as bubblewrap covers it makes one start fail.


class NoSandbox(Refusal):
    pass


class Sandbox(NamedTuple):
    name: str  # Empty under --no-sandbox.
    launcher: Launcher
    opened: Access

    def words_for(self, own_folders: list[Path]) -> list[str]:
        """What goes before a command that may also write in these folders."""
        return self.launcher(Access([*own_folders, *self.opened.paths], self.opened.ports))

    def in_words(self) -> str:
        if not self.name:
            return "none (--no-sandbox), so the old code runs with your rights"
        opened = [*map(str, self.opened.paths), *(f"port {port}" for port in self.opened.ports)]
        return f"{self.name}, open to {', '.join(opened)}" if opened else self.name


def sandbox_for(settings: Settings) -> Sandbox:
    """Raises `NoSandbox` if none holds."""
    paths = [Path(path).resolve() for path in settings.sandbox_path if Path(path).exists()]
    opened = Access(paths, settings.sandbox_port)
    if settings.no_sandbox:
        return Sandbox("", lambda _: [], opened)
    faults = []
    for name, launcher in MEANS.get(sys.platform, {}).items():
        fault = _fault_of(launcher, tuple(settings.sandbox_port))
        if not fault:
            return Sandbox(name, launcher, opened)
        faults.append(f"{name}: {fault}")
    why = "; ".join(faults) or f"go-loop knows none for {sys.platform}"
    raise NoSandbox(
        f"No sandbox holds on this machine ({why}). On Linux, install bubblewrap. On a disposable "
        "machine, --no-sandbox does without one."
    )


@cache
def _fault_of(launcher: Launcher, ports: tuple[int, ...]) -> str:
    fault = ""
    for _ in range(MOST_STARTS):
        try:
            try_out(launcher, ports)
            return ""
        except subprocess.TimeoutExpired:
            return "it hangs"
        except (Refusal, OSError, subprocess.CalledProcessError) as error:
            fault = str(error)
    return fault
