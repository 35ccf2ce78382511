import os

import pytest
from click.testing import CliRunner

from go_loop.cli import workspaces
from go_loop.store.home import home


class Folder:
    """One place's copy of the workspace named scout."""

    def __init__(self, place):
        self.path = place / "scout"

    def put(self, modified=None, **files):
        self.path.mkdir(parents=True, exist_ok=True)
        for stem, text in files.items():
            file = self.path / f"{stem}.md"
            file.write_bytes(text.encode() if isinstance(text, str) else text)
            if modified:
                os.utime(file, (modified, modified))
        return self.path

    def __getitem__(self, stem):
        return (self.path / f"{stem}.md").read_text()

    def snapshot(self):
        return {file.name: file.read_bytes() for file in self.path.iterdir()}


@pytest.fixture
def mine(box):
    return Folder(home() / "workspaces")


@pytest.fixture
def team(box):
    return Folder(box.project / ".go-loop/agents")


@pytest.fixture
def chosen(box):
    os.environ["GO_LOOP_AGENTS_DIR"] = str(box.root / "chosen")
    return Folder(box.root / "chosen")


@pytest.fixture
def agent():
    def run(command, *words):
        return CliRunner().invoke(getattr(workspaces, command), words, catch_exceptions=False)

    return run
