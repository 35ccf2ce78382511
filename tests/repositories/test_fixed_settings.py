"""However git is started, it gets go-loop's settings over the person's."""

import pytest

from go_loop.git import calls
from go_loop.git.clone import Clone
from go_loop.git.quick import quick_git


@pytest.fixture(autouse=True)
def own_setting(box):
    box.commit()
    box.sh("git config rerere.enabled true")


@pytest.mark.parametrize("start", [calls.read, calls.run])
def test_an_ordinary_call(box, start):
    assert start(box.project, "config", "rerere.enabled") == "false"


def test_the_snapshot(box):
    assert quick_git(box.project, "config", "-z", "rerere.enabled") == ["false"]


def test_a_scratch_clone(box):
    box.write(".gitattributes", "seen filter=tell\n")
    box.write("seen", "x\n")
    box.commit()
    box.sh("git config filter.tell.smudge 'cat >/dev/null; git config rerere.enabled'")
    root = box.root / "clone"
    clone = Clone(root, lambda line: box.sh(line, cwd=root))
    clone.create_from(box.project)
    clone.check_out(box.sh("git rev-parse HEAD"))
    assert (root / "seen").read_text() == "false\n"
