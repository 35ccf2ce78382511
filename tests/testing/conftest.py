import os

import pytest

from go_loop.system.shell import Shell
from go_loop.testing.suite import run_suite
from go_loop.testing.verdict import Leniency
from tests.support.sandbox import TOOLS

# Parts of pytest that only add to the time it takes to start and stop.
UNUSED = ("unraisableexception", "cacheprovider", "doctest", "logging", "faulthandler", "pastebin")


@pytest.fixture
def suite(box):
    """Runs commands in the sandbox's project, with the real runners at hand."""
    os.environ["PATH"] += f":{TOOLS / 'node_modules/.bin'}"
    os.environ.update(GOCACHE=str(TOOLS / "go-cache"), GOPROXY="off", CGO_ENABLED="0")
    os.environ.update(CARGO_NET_OFFLINE="true", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    os.environ["PYTEST_ADDOPTS"] = " ".join(["--assert=plain", *(f"-p no:{p}" for p in UNUSED)])
    (box.root / "node_modules").symlink_to(TOOLS / "node_modules")

    def run(*commands, before=None, timeout=120, allow_known_failures=False, **options):
        shell = Shell(box.root / "check logs", timeout)
        allowed = Leniency(allow_known_failures)
        return run_suite(
            list(commands), box.project, box.project, shell, before, allowed, **options
        )

    return run
