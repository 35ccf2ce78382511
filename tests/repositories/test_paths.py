"""Which repository and which file is meant: under a git alias, through links, in another case."""

import os
from pathlib import Path

import pytest

from go_loop.git.environment import forget_callers_repository
from go_loop.git.spelling import spelled_as_in_git
from go_loop.store.home import home
from go_loop.store.place import real_path
from tests.support import project
from tests.support.project import CLI, LOG, PRD, agent, claim, do, flags, independent


def test_all_of_gits_own_variables_go_but_the_persons_settings(box):
    names = box.sh("git rev-parse --local-env-vars").split()
    os.environ.update(dict.fromkeys([*names, "GIT_CONFIG_GLOBAL"], "1"))
    forget_callers_repository()
    left = {name for name in os.environ if name.startswith("GIT_")}
    assert left == {"GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT", "GIT_CONFIG_GLOBAL"}


def test_a_run_from_an_alias_leaves_the_branch_and_the_index_alone(box):
    project.make_tested(box, independent(1))
    box.sh("git worktree add -q ../linked -b feature")
    tree = box.root / "linked"
    box.sh("echo staged >mine; git add mine; echo newer >mine", cwd=tree)
    options = agent(box, project.do_tested(1))
    git = ("git", "-c", f"alias.go=!sh {CLI} run", "-c", "user.name=Alias")
    result = box.run(*git, "go", PRD, "--jobs", "2", *options, cwd=tree / "plans")
    assert result.returncode == 0, result.stdout + result.stderr
    assert box.sh("git branch --show-current", cwd=tree) == "feature"
    assert box.sh("git show :mine", cwd=tree) == "staged"
    assert box.sh("git log -1 --format=%an -- app.py", cwd=tree) == "Alias"


def test_a_hook_does_not_follow_the_git_dir_of_its_session(box, session):
    project.make(box, 1, verify='test -z "$GIT_DIR"')
    session.go(PRD)
    box.sh(do(1))
    box.env["GIT_DIR"] = "elsewhere"
    session.stop()
    assert box.status()["status"] == "complete"


@pytest.mark.long
def test_workers_with_every_folder_behind_a_link(box):
    project.make_tested(box, independent(1))
    box.write("pyproject.toml", "")
    box.write(PRD, {"stories": independent(1)})
    box.commit()
    box.sh("ln -s . link; mkdir tmp data disk; ln -s ../disk data/worktrees", cwd=box.root)
    link = box.root / "link"
    env = {"HOME": f"{link}/home", "TMPDIR": f"{link}/tmp", "GO_LOOP_HOME": f"{link}/data"}
    options = agent(box, project.do_tested(1))
    plan = link / box.project.name / PRD
    result = box.cli("run", plan, "--jobs", "2", *options, env=env, cwd=link / box.project.name)
    assert result.returncode == 0, result.stdout + result.stderr
    assert box.status()["stories"][0]["evidence"] == ["proven"]
    assert not list((box.root / "disk").iterdir())


def test_go_loops_home_has_one_name(box):
    (box.root / "link").symlink_to(box.home)
    os.environ["HOME"] = str(box.root / "link")
    assert home() == box.home / ".local/share/go-loop"


def test_changing_a_plan_and_a_log_that_are_links_is_no_work(box):
    project.make(box, 1)
    box.sh(f"touch notes.txt; ln -s ../../notes.txt {LOG}; ln -s {PRD} prd.json")
    box.commit()
    script = f"echo did it >>{LOG}; {claim(1)}"
    result = box.cli("run", "prd.json", "--max-iterations", "1", *agent(box, script))
    assert "There is no commit for story #1" in result.stdout
    assert flags(box) == [False]


@pytest.fixture
def any_case(monkeypatch):
    """Python finds a name in any case, as on a Mac's disk."""

    def on_disk(path):
        found = Path("/")
        for name in Path(path).absolute().parts[1:]:
            names = listdir(found) if os.access(found, os.F_OK) else []
            found /= next((each for each in names if each.lower() == name.lower()), name)
        return found

    listdir = os.listdir
    lookups = [(os.path, "exists"), (os.path, "lexists"), (os.path, "isfile"), (Path, "stat")]
    for module, name in lookups:
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda path, real=real, **kw: real(on_disk(path), **kw))


def test_a_path_is_spelled_as_on_the_disk(box, any_case):
    plan = box.write("Plans/TODO.md", "")
    assert real_path(box.root / "MY PROJECT/plans/todo.md") == plan
    assert real_path("plans/New.md") == plan.with_name("New.md")


def test_a_file_is_spelled_as_git_added_it(box, any_case):
    plan = box.write("TODO.md", "")
    box.commit()
    box.sh("git config core.ignorecase true; mv TODO.md Todo.md")
    assert spelled_as_in_git(box.project / "todo.md") == plan


def test_where_case_counts_two_spellings_are_two_files(box):
    box.write("TODO.md", "")
    box.commit()
    other = box.write("todo.MD", "")
    assert spelled_as_in_git(other) == other
