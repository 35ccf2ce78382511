"""Installing as a person does, into an empty home, with no GO_LOOP_PYTHON."""

import json
import shutil
import sys

import pytest

from go_loop import __version__
from tests.support import project
from tests.support.model import bash, say
from tests.support.sandbox import REPO, TOOLS


@pytest.fixture
def clone(box):
    del box.env["GO_LOOP_PYTHON"]
    box.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(TOOLS / "wheels")}
    folder = box.root / "clone"
    shutil.copytree(REPO, folder, symlinks=True, ignore=shutil.ignore_patterns(".git", ".venv"))
    box.sh("git init -q; git add -A; git commit -qm clone", cwd=folder)
    return folder


def a_loop_completes(host):
    host.flags[:2] = []
    shown = host.send("/go x --completion-promise OK", say("Hm."), say("<promise>OK</promise>"))
    return "go-loop complete · 2 iterations" in shown


@pytest.mark.long
def test_one_command_installs_from_a_clone(box, host, clone):
    box.sh("claude plugin install go-loop --marketplace ./", cwd=clone)
    assert a_loop_completes(host)
    assert (box.home / ".local/share/go-loop/venv/requirements.txt").exists()
    assert "plugin: installed" in box.run(clone / "bin/go-loop", "doctor").stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.long(but_first=1)
def test_the_package_carries_the_demo_the_runner_and_the_plugin(box, host, clone, source):
    venv, package = box.root / "venv", f"git+file://{clone}"
    box.sh(f"{sys.executable} -m venv --without-pip {venv}")
    if source == "wheel":
        box.sh(f"python -m pip wheel -q --no-deps --no-build-isolation -w {box.root} {clone}")
        [package] = box.root.glob("*.whl")
        box.env["PIP_FIND_LINKS"] = str(TOOLS / "oldest")  # So the lower bounds are tested too.
    box.sh(f"python -m pip --python {venv}/bin/python install -q --no-compile {package}")
    shutil.rmtree(clone)
    go_loop = venv / "bin/go-loop"
    assert "go-loop complete" in box.sh(f"{go_loop} demo")
    project.make(box, 1)
    host.model.script += [bash(project.do(1)), say("Done.")]
    assert "go-loop complete" in box.sh(f"{go_loop} run {project.PRD} --allow Bash")

    box.env["GO_LOOP_PYTHON"] = str(venv / "bin/python")  # the test above builds the private one
    box.sh(f"{go_loop} install; {go_loop} install; {go_loop} agent start chores")
    assert a_loop_completes(host)
    assert "go-loop" in box.sh("crontab -l")
    box.sh(f"{go_loop} uninstall; {go_loop} uninstall")
    assert "go-loop" not in box.sh("claude plugin list; crontab -l || true")


def test_one_version_and_one_manifest():
    assert json.loads((REPO / "plugin.json").read_text())["version"] == __version__
    assert (REPO / "plugin.json").resolve() == REPO / ".claude-plugin/plugin.json"
