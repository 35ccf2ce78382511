"""Submodules, nested repositories and files that git overlooks."""

import pytest

from tests.support import project
from tests.support.project import PRD, agent, claim, do, independent, prompts, turns, when_told


@pytest.mark.parametrize(
    ("hide", "path"),
    [
        ("echo lib/ >.gitignore", "app/lib/calc.txt"),
        ("echo build/ >.gitignore", "app/build/calc.txt"),
        ("echo '*.log' >>.git/info/exclude", "sample.log"),
        ("echo old >a.txt; git add a.txt; git update-index --assume-unchanged a.txt", "a.txt"),
    ],
)
def test_work_that_git_overlooks_is_sent_back_by_name(box, hide, path):
    project.make(box, project.stories(1, s1={"verify": f"grep new {path}"}))
    box.sh(hide)
    box.commit()
    mend = f"git update-index --no-assume-unchanged {path}; git add --force {path}"
    work = when_told(
        f"no clone gets: {path}", mend, f"mkdir -p $(dirname {path}); echo new >{path}"
    )
    assert box.cli("run", PRD, "--strict", *agent(box, work + do(1))).returncode == 0
    assert (turns(box), box.sh(f"git show HEAD:{path}")) == (["1", "1"], "new")


def test_files_that_no_check_needs_hold_nothing_up(box):
    box.write(".gitignore", "*.tmp\n")
    project.make(box, 1)
    box.cli("run", PRD, "--strict", *agent(box, f"touch notes.tmp; {do(1)}; touch .DS_Store"))
    assert (turns(box), box.status()["status"]) == (["1"], "complete")


def test_work_in_a_submodule_counts_once_it_is_committed_whatever_else_lies_there(box):
    project.add_submodule(box)
    project.make(box, 1)
    box.write("lib/stray.txt", "the person's")
    work = when_told("not committed: lib/v", "git -C lib commit -qam work", "echo 2 >lib/v")
    result = box.cli("run", PRD, "--strict", *agent(box, work + claim(1)))
    assert (result.returncode, turns(box)) == (0, ["1", "1"])
    assert "Submodule lib is at a commit that has not been pushed" in result.stdout


def test_a_nested_repository_is_no_commit_of_its_files(box):
    project.make(box, 1)
    work = f"git init -q app; touch app/a; git -C app add a; git -C app commit -qm a; {claim(1)}"
    assert box.cli("run", PRD, "--max-iterations", "2", *agent(box, work)).returncode == 3
    assert "app is a git repository of its own" in prompts(box)[1]


def test_a_worker_has_the_submodules_and_cannot_set_one_back(box):
    project.add_submodule(box)
    project.make(box, independent(3), verify="test -e lib/v")
    box.sh("echo 2 >v; git commit -qam v2", cwd=box.root / "lib")
    bump, landed = "git submodule -q update --remote", project.once_landed(box, 1)
    stale = when_told("undoes", bump, f"{landed} git checkout -q {PRD}; git merge -q --no-ff main")
    work = f"{project.together(3)} case $n in 1) {bump};; 2) {landed} :;; 3) {stale} :;; esac; "
    result = box.cli("run", PRD, "--jobs", "3", *agent(box, work + do("$n")))
    assert (result.returncode, sorted(turns(box))) == (0, list("1233")), result.stdout
    assert (box.read("lib/v"), box.sh("git status -s")) == ("2\n", "")
