import shutil
import sys

import pytest

from tests.support.hooks import Session
from tests.support.sandbox import REPO

GO = "日本語 --completion-promise DONE"


@pytest.fixture
def copied(box, session):
    plugin = box.root / "my plugin's $folder"
    for part in ("hooks", "go_loop"):
        shutil.copytree(REPO / part, plugin / part, copy_function=shutil.copyfile)
    shutil.copy(REPO / "requirements.txt", plugin)
    session.env["CLAUDE_PLUGIN_ROOT"] = str(plugin)
    return plugin


def test_an_idle_hook_starts_no_python(box, session):
    box.program("spy", "#!/bin/sh\ntouch ~/started\n")
    box.env["GO_LOOP_PYTHON"] = "spy"
    assert session.stop().raw == session.tool().raw == {}
    assert not (box.home / "started").exists()
    session.command("go-help")
    assert (box.home / "started").exists()


def test_an_odd_path_no_execute_bit_and_an_ascii_locale(box, session, copied):
    box.env |= {"LANG": "C", "LC_ALL": "C", "PYTHONIOENCODING": "cp1252"}
    session.go(GO)
    assert "日本語" in session.stop().fed


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("lost", ["hooks/entry.py", "go_loop/session/hook.py", "hooks/launch.sh"])
def test_a_plugin_that_vanishes_lets_the_turn_end(session, copied, lost):
    session.go(GO)
    (copied / lost).unlink()
    assert not session.stop().fed


@pytest.mark.parametrize("called_as", ["links/second", "folder/go-loop"])
def test_the_cli_is_found_through_symlinks_with_no_realpath(box, called_as):
    box.program("realpath", "#!/bin/sh\nexit 127\n")
    (box.project / "links").mkdir()
    (box.project / "folder").symlink_to(REPO / "bin")
    (box.project / "first link").symlink_to(REPO / "bin/go-loop")
    (box.project / "links/second").symlink_to("../first link")
    result = box.run("sh", called_as, "--version")
    assert result.returncode == 0, result.stderr


def only_these_pythons(box, *bodies):
    del box.env["GO_LOOP_PYTHON"]
    folders = [box.root / f"path{n}" for n in range(len(bodies))]
    for folder, body in zip(folders, bodies, strict=True):
        folder.mkdir()
        (folder / "python3").write_text(f"#!/bin/sh\n{body}\n")
        (folder / "python3").chmod(0o755)
    for tool in ("cmp", "tr"):
        (folders[0] / tool).symlink_to(shutil.which(tool))
    box.env["PATH"] = ":".join(map(str, folders))


OLD = f'exec "{sys.executable}" -c "import sys; sys.version_info = (3, 9); $3"'


def test_with_no_good_python_go_says_what_to_install(box, session):
    only_these_pythons(box, "exit 127", OLD)
    answer = session.go(GO)
    assert answer.halts
    assert "Python 3.10" in answer.shown


def test_a_good_python_later_on_the_path_is_found(box, session):
    good = f'case $2 in -c) exec "{sys.executable}" "$@";; esac; echo "built by me"; exit 1'
    only_these_pythons(box, "exit 127", OLD, good)
    assert "built by me" in session.go(GO).shown


def test_uv_supplies_a_python_where_there_is_only_an_old_one(box, session):
    only_these_pythons(box, OLD)
    box.program("fetched", '#!/bin/sh\necho "built by me"; exit 1')
    box.program("uv", f'#!/bin/sh\ncase $* in *"--python >=3.10"*) echo {box.bin}/fetched;; esac')
    (box.root / "path0/uv").symlink_to(box.bin / "uv")
    assert "built by me" in session.go(GO).shown


def test_stop_never_installs(box):
    Session(box).go(GO)
    del box.env["GO_LOOP_PYTHON"]
    assert "go-loop doctor" in Session(box).stop().shown
    assert not (box.home / ".local/share/go-loop/venv").exists()
