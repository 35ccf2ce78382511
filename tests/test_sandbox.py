"""What one test does must not reach another, or the machine."""

import os
import tempfile
from pathlib import Path

from tests.support.sandbox import TOOLS

MACHINES_TEMP = tempfile.gettempdir()


def test_a_pytest_in_a_test_has_no_folders_of_earlier_runs_to_prune(box):
    box.write("test_it.py", "def test_it(tmp_path):\n    print(tmp_path.parents[1])\n")
    runs = Path(box.sh("pytest -qs").splitlines()[0])
    assert sorted(os.listdir(runs)) == ["pytest-0", "pytest-current"]


def test_a_test_and_its_children_share_a_temporary_folder_of_their_own(box):
    assert box.sh("dirname $(mktemp)") == tempfile.gettempdir() != MACHINES_TEMP


def test_gh_is_our_own(box):
    assert Path(box.sh("command -v gh")).resolve() == (TOOLS / "gh").resolve()


def test_gh_reaches_nothing_until_a_test_starts_a_server(box):
    result = box.run("gh", "api", "user", "--hostname", "github.localhost", env={"GH_TOKEN": "x"})
    assert "dial unix" in result.stderr
