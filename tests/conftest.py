import os

import pytest
from hypothesis import settings

from tests.support.hooks import Session
from tests.support.host import Host
from tests.support.sandbox import LONG, Sandbox

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=5000 if LONG else 150
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def box(tmp_path):
    """Every test runs in a sandbox: this process takes on its environment and folder too."""
    sandbox = Sandbox(tmp_path)
    outer, folder = dict(os.environ), os.getcwd()
    os.environ.clear()
    os.environ.update(sandbox.env)
    os.chdir(sandbox.project)
    yield sandbox
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(outer)


@pytest.fixture
def session(box):
    return Session(box)


@pytest.fixture
def host(box):
    real = Host(box)
    yield real
    real.close()
