import os
import tempfile
from pathlib import Path

import pytest

from go_loop.checkouts.scratch import Command
from go_loop.engine.settings import Settings
from go_loop.evidence.change import StoryChange
from go_loop.evidence.proof.prove import Checks, prove
from go_loop.system.shell import Shell
from go_loop.system.stopping import never
from tests.support.sandbox import TOOLS


class Story:
    """Commits some files as the base, others as the story, and asks for the proof."""

    def __init__(self, box):
        self.box = box
        self.base = ""
        self.settings = {}

    def commit(self, files):
        for name, text in files.items():
            self.box.write(name, text)
        self.box.commit()
        return self.box.sh("git rev-parse HEAD")

    def begin(self, files):
        self.base = self.commit(files)

    def change(self, files):
        head = self.commit(files)
        base = self.base or self.box.sh("git hash-object -t tree /dev/null")
        return StoryChange(self.box.project, base, head, None, not_work={"prd.json"})

    def prove(self, files, *suite, verify=(), folder=".", known=(), timeout=120, stop=never):
        checks = Checks(
            [Command(text, Path(folder)) for text in suite],
            [Command(text, Path(folder)) for text in verify],
            known,
        )
        shell = Shell(self.box.root / "logs", timeout, stop)
        proof = prove(self.change(files), checks, Settings(**self.settings), shell)
        assert proof.proven != bool(proof.reason)
        assert not self.scratch_trees()
        return proof

    def scratch_trees(self):
        return list(Path(tempfile.gettempdir()).glob("go-loop-proof-*"))


@pytest.fixture
def story(box):
    os.environ["PATH"] += f":{TOOLS / 'node_modules/.bin'}"
    os.environ.update(GOPROXY="off", CGO_ENABLED="0")
    os.environ.update(CARGO_NET_OFFLINE="true", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    os.environ["PYTEST_ADDOPTS"] = "-p no:unraisableexception"  # It collects garbage at exit.
    return Story(box)
