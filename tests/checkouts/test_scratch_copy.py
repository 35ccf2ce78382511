"""What a scratch copy gets from the person's tree, and what that costs."""

import os
import socket

import pytest

from go_loop.checkouts import untracked
from go_loop.checkouts.scratch import Command, scratch_copy
from go_loop.engine.errors import Refusal
from go_loop.engine.settings import Settings
from go_loop.system.shell import Shell


def copy_of(box, tree=None, **settings):
    shell = Shell(box.root / "logs", 60)
    return scratch_copy(tree or box.project, "HEAD", [], Settings(**settings), shell)


def output_of(checkout, command):
    check = checkout.run_tests(Command(command, os.curdir)).check
    assert check.passed, check.output
    return check.output


def test_the_smallest_are_copied_and_the_rest_can_be_read(box, monkeypatch):
    monkeypatch.setattr(untracked, "MOST_COPIED", untracked.Size(files=10, bytes=25))
    box.commit()
    for name in "abc":
        box.write(name, name * 10)
    with copy_of(box) as checkout:
        copied = [name for name in "abc" if not (checkout.root / name).is_symlink()]
        assert len(copied) == 2
        assert output_of(checkout, "cat a b c") == "a" * 10 + "b" * 10 + "c" * 10


def test_a_large_folder_can_be_added_to_and_removed_from_without_harm(box, monkeypatch):
    monkeypatch.setattr(untracked, "MOST_COPIED", untracked.Size(files=2, bytes=10_000))
    box.commit()
    box.write("data/inner/one", "1")
    box.write("data/inner/two", "2")
    with copy_of(box) as checkout:
        checkout.untracked.remove("data/inner/one")
        assert output_of(checkout, "touch data/new; ls data/inner") == "two"
    assert box.sh("find data -type f | sort").split() == ["data/inner/one", "data/inner/two"]


def test_no_package_is_copied_and_a_tools_cache_is_its_own(box):
    box.commit()
    box.write("node_modules/@scope/a/index.js", "a")
    box.write("node_modules/.cache/old", "")
    with copy_of(box) as checkout:
        assert output_of(checkout, "find node_modules -type f") == ""
        script = "mkdir node_modules/.cache && cat node_modules/@scope/a/index.js"
        assert output_of(checkout, script) == "a"


def test_the_home_is_its_own_but_has_the_toolchains(box):
    box.commit()
    box.sh("mkdir -p ~/.app ~/.pyenv; echo theirs >~/.app/data; echo 3.11 >~/.pyenv/version")
    with copy_of(box) as checkout:
        script = "mkdir ~/.app && touch ~/.app/data ~/.cache/x $TMPDIR/x && cat ~/.pyenv/version"
        assert output_of(checkout, script) == "3.11"
    assert (box.home / ".app/data").read_text() == "theirs\n"


def test_a_path_that_the_person_opened_can_be_written_to(box):
    box.commit()
    (box.home / ".app").mkdir()
    with copy_of(box, sandbox_path=[str(box.home / ".app")]) as checkout:
        output_of(checkout, "touch ~/.app/data")
    assert (box.home / ".app/data").exists()


def test_a_socket_among_the_ignored_files_leads_nowhere(box):
    box.commit()
    with socket.create_server("db.sock", family=socket.AF_UNIX), copy_of(box) as checkout:
        code = "import socket; print(socket.socket(socket.AF_UNIX).connect_ex('db.sock') > 0)"
        assert output_of(checkout, f'python -c "{code}"') == "True"


def test_a_filter_of_the_repository_works_with_its_key(box):
    box.sh("git init -q; echo 'base64 -d' >.git/decrypt")
    box.sh("git config filter.crypt.clean base64; git config filter.crypt.smudge 'sh .git/decrypt'")
    box.write(".gitattributes", "secret filter=crypt")
    box.write("secret", "plain")
    box.commit()
    with copy_of(box) as checkout:
        assert output_of(checkout, "cat secret") == "plain"


def test_a_sparse_partial_clone_stays_sparse_on_the_old_code(box):
    box.write("other/file", "x")
    box.write("one", "0")
    box.commit()
    box.sh("git config uploadpack.allowFilter true")
    box.sh('git clone -q --filter=blob:none --sparse "file://$PWD" ../sparse')
    box.sh("echo 1 >one; git commit -qam one", cwd=box.root / "sparse")
    with copy_of(box, box.root / "sparse") as checkout:
        checkout.undo("HEAD~", kept=[], texts={})
        assert output_of(checkout, "ls; cat one") == "one\n0"


def test_a_sandbox_that_stops_working_is_no_failed_test(box):
    box.commit()
    with copy_of(box) as checkout:
        checkout.sandbox = checkout.sandbox._replace(launcher=lambda access: ["false"])
        with pytest.raises(Refusal, match="The sandbox did not start"):
            checkout.run_tests(Command("true", os.curdir))
