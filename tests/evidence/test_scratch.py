"""The scratch tree runs its own code on the person's dependencies, and leaves those alone."""

import os
import subprocess
import sys

import pytest

from go_loop.checkouts.temp_folder import remove_stale_folders
from tests.support.sandbox import REPO, wait_for

TEST = """import unittest, calc, dependency
class T(unittest.TestCase):
    def test(self): assert calc.ONE == 1
"""
# What setuptools installs for a flat layout, cut down to the part that finds a package.
FINDER = """import sys, importlib.util
MAPPING = {'calc': %r}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py')
sys.meta_path.append(Finder)
"""


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("has_finder", [False, True])
@pytest.mark.parametrize("venv", ["my project/.venv", "elsewhere"])
def test_an_editable_install_gives_the_scratch_trees_code(box, story, venv, has_finder):
    story.begin({".gitignore": ".venv\n_version.py", "src/calc/__init__.py": "ONE = 0"})
    box.write("src/calc/_version.py", "")
    box.run(sys.executable, "-m", "venv", "--without-pip", box.root / venv)
    (packages,) = (box.root / venv).glob("lib/*/site-packages")
    (packages / "dependency.py").write_text("")
    (packages / "__editable___calc.py").write_text(FINDER % str(box.project / "src/calc"))
    entry = "import __editable___calc" if has_finder else str(box.project / "src")
    (packages / "calc.pth").write_text(entry)
    os.environ["PATH"] = f"{box.root / venv}/bin:{os.environ['PATH']}"
    before = contents(box.root / venv)
    files = {"src/calc/__init__.py": "from . import _version\nONE = 1", "test_calc.py": TEST}
    proof = story.prove(files, "python -m unittest")
    assert proof.how == "failure", proof
    assert contents(box.root / venv) == before


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_workspace_link_gives_the_scratch_trees_code(box, story, is_absolute):
    story.begin({".gitignore": "node_modules", "packages/calc/index.js": "exports.one = 0"})
    box.write("node_modules/dependency/index.js", "exports.one = 1")
    target = box.project / "packages/calc" if is_absolute else "../packages/calc"
    (box.project / "node_modules/calc").symlink_to(target)
    test = "require('assert').equal(require('calc').one, require('dependency').one)"
    test = f"require('node:test')('one', () => {test})"
    proof = story.prove(
        {"packages/calc/index.js": "exports.one = 1", "a.test.js": test}, "node --test"
    )
    assert proof.how == "failure", proof


def test_nothing_of_the_persons_changes_and_no_hook_runs(box, story):
    story.begin({".gitignore": "node_modules\n.venv\ndata", "one": "0"})
    for name in ("node_modules/a/index.js", ".venv/pyvenv.cfg", ".venv/bin/tool", "data/rows"):
        box.write(name, "theirs")
    story.commit({"one": "1"})
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        box.program(hook, '#!/bin/sh\ncase $PWD in *go-loop-proof*) touch "$HOME/hooked"; esac')
    box.sh(f"git config --global core.hooksPath {box.bin}")
    vandal = "echo ours | tee node_modules/a/* .venv/bin/* data/*; rm -rf node_modules/a/* .venv/"
    before = {}

    def stop():
        before.update(before or contents(box.project))
        return False

    verify = f"{vandal}; git branch -f ours; cd '{box.project}'; touch mark; grep 1 one"
    assert story.prove({}, verify=[verify], stop=stop).proven
    assert contents(box.project) == before
    assert not (box.home / "hooked").exists()


def test_a_submodule_is_there(box, story):
    box.sh("git init -q ../lib; cd ../lib; echo 1 >one; git add .; git commit -qm one")
    box.sh("git init -q; git -c protocol.file.allow=always submodule add -q ../lib")
    story.begin({"one": "0\n"})
    assert story.prove({"one": "1\n"}, verify=["sh -c 'cmp one lib/one'"]).proven


def test_a_scratch_tree_is_removed_after_a_crash_but_not_while_in_use(box, story):
    story.begin({"one": "0"})
    script = """from pathlib import Path
from go_loop.checkouts.scratch import Settings, Shell, scratch_copy
with scratch_copy(Path.cwd(), "HEAD", [], Settings(), Shell(Path.home(), 60)):
    input("ready\\n")
"""
    env = {**box.env, "PYTHONPATH": str(REPO)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], env=env, **pipes) as child:
        assert child.stdout.readline() == b"ready\n"
        (in_use,) = story.scratch_trees()
        after_power_cut = in_use.with_name(in_use.name.replace(f"-{child.pid}-", "-99999999-"))
        after_power_cut.mkdir()
        remove_stale_folders(box.project)
        wait_for(lambda: not after_power_cut.exists())
        assert (in_use / "copy/my project/one").exists()
        child.kill()
    wait_for(lambda: not story.scratch_trees())
