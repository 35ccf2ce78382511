import os
import tempfile
from collections import Counter
from unittest import mock

import pytest
from hypothesis import settings

from tests.support.hooks import Session
from tests.support.host import Host
from tests.support.sandbox import LONG, Sandbox

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=5000 if LONG else 150
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(config, items):
    """Leave out the tests that are marked as long, so that the rest fits in ten minutes."""
    seen, left_out = Counter(), []
    for item in items:
        if (mark := item.get_closest_marker("long")) and not LONG:
            seen[item.function] += 1
            if seen[item.function] > mark.kwargs.get("but_first", 0):
                left_out.append(item)
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture(autouse=True)
def box(tmp_path):
    """Every test runs in a sandbox: this process takes on its environment and folder too."""
    sandbox = Sandbox(tmp_path)
    # In the machine's temporary folder, a pytest that a test starts would spend minutes on deleting
    # this suite's earlier runs. Ours is not in tmp_path, since a socket's path must be short.
    temp = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    sandbox.env["TMPDIR"] = temp.name
    with (
        temp,
        mock.patch.object(tempfile, "tempdir", temp.name),
        mock.patch.dict(os.environ, sandbox.env, clear=True),
    ):
        folder = os.getcwd()
        os.chdir(sandbox.project)
        yield sandbox
        os.chdir(folder)


@pytest.fixture
def session(box):
    return Session(box)


@pytest.fixture
def host(box):
    real = Host(box)
    yield real
    real.close()


@pytest.fixture
def github(box):
    from tests.support.github import GitHub  # Its GraphQL library is slow to load.

    scripted = GitHub(box)
    yield scripted
    scripted.close()
