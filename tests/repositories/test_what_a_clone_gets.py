"""Submodules, nested repositories and files that git overlooks."""

import pytest

from tests.support import project
from tests.support.project import PRD, agent, claim, do, independent, prompts, turns, when_told


@pytest.mark.long(but_first=1)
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


@pytest.mark.long
def test_work_in_a_submodule_counts_once_it_is_committed_whatever_else_lies_there(box):
    project.add_submodule(box)
    project.make(box, 1)
    box.write("lib/stray.txt", "the person's")
    work = when_told("not committed: lib/v", "git -C lib commit -qam work", "echo 2 >lib/v")
    result = box.cli("run", PRD, "--strict", *agent(box, work + claim(1)))
    assert (result.returncode, turns(box)) == (0, ["1", "1"])
    assert "Submodule lib is at a commit that has not been pushed" in result.stdout


@pytest.mark.long
def test_a_nested_repository_is_no_commit_of_its_files(box):
    project.make(box, 1)
    work = f"git init -q app; touch app/a; git -C app add a; git -C app commit -qm a; {claim(1)}"
    assert box.cli("run", PRD, "--max-iterations", "2", *agent(box, work)).returncode == 3
    assert "app is a git repository of its own" in prompts(box)[1]


@pytest.mark.long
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


def to_check(box):
    items = box.status()["needs_a_person"]
    return " ".join(item["text"] for item in items if item["kind"] == "to check")


def only_its_own_files(story):
    return f"echo helper >f{story}.txt; flag {story}; git add f*.txt {PRD}; git commit -qm work"


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize(
    "hide",
    [
        ":",
        "echo helper.txt >>.git/info/exclude",
        "touch helper.txt; git add .; git commit -qm empty",
        "touch helper.txt; git add .; git commit -qm e; git update-index --skip-worktree h*",
    ],
)
def test_a_file_of_the_persons_that_the_checks_need_is_named_and_not_ordered_in(box, hide):
    project.make(box, project.stories(1, s1={"verify": "grep theirs helper.txt"}))
    box.sh(hide)
    box.write("helper.txt", "theirs")
    box.cli("run", PRD, "--strict", *agent(box, only_its_own_files(1)))
    assert turns(box) == ["1"]
    assert "They need helper.txt" in to_check(box)


def test_an_old_ignored_file_that_the_agent_changed_is_not_ordered_in(box):
    box.write(".gitignore", ".env\n")
    box.write(".env", "KEY=1\n")
    project.make(box, 1, verify="grep KEY .env")
    box.cli("run", PRD, *agent(box, f"echo LEVEL=2 >>.env; {do(1)}"))
    assert turns(box) == ["1"]
    assert "They need .env" in to_check(box)


@pytest.mark.long
def test_a_check_that_cannot_run_in_the_copy_does_not_pass_in_silence(box):
    box.write(".gitignore", "lib/\n")
    project.make(box, 1, verify=f"touch '{box.home}/outside'")
    box.cli("run", PRD, *agent(box, f"mkdir lib; touch lib/calc; {do(1)}"))
    assert "could not tell whether the checks need lib/calc" in to_check(box)


@pytest.mark.long
def test_what_an_earlier_run_left_ignored_still_counts(box):
    box.write(".gitignore", "lib/\n")
    project.make(box, project.stories(1, s1={"verify": "test -e lib/calc"}))
    box.cli("run", PRD, "--max-iterations", "1", *agent(box, "mkdir lib; touch lib/calc"))
    box.cli("run", PRD, *agent(box, do(1)))
    assert "They need lib/calc" in to_check(box)
