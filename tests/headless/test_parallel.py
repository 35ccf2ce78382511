import json

import pytest

from tests.support import project
from tests.support.project import (
    PRD,
    agent,
    do,
    flags,
    independent,
    logged,
    once_landed,
    say_blocked,
    together,
    turns,
    wait_until,
    when_told,
)
from tests.support.sandbox import is_running, wait_for


def run(box, script, *options):
    return box.cli("run", PRD, "--jobs", "3", *agent(box, script), *options, timeout=90)


def worktrees(box):
    return len(box.sh("git worktree list").splitlines()) - 1


@pytest.mark.parametrize("prd", ["committed", "untracked", "ignored", "on one line"])
@pytest.mark.long
def test_stories_run_side_by_side_and_all_land(box, prd):
    box.commit()
    box.write(".gitignore", "plans\n" * (prd == "ignored") + "deps\n")
    project.make(box, independent(4, s4={"dependsOn": ["1", "2"]}), commit=prd != "untracked")
    work = f"test -e deps; [ $n != 4 ] || ls f1.txt f2.txt; echo x >>{project.LOG}; {do('$n')}"
    if prd == "untracked":
        box.sh("git add .gitignore; git commit -qm ignore")
    if prd == "on one line":
        box.write(PRD, json.dumps(json.loads(box.read(PRD))))
        box.program(
            "flag", f'#!/bin/sh\nsed -i "s/\\(f$1.txt exists.., .passes.: \\)false/\\1true/" {PRD}'
        )
        box.commit()
    result = run(box, "set -e; " + together(3) + work, "--setup", "touch deps")
    assert result.returncode == 0, result.stdout + result.stderr
    assert (sorted(turns(box)), flags(box)) == (list("1234"), [True] * 4)
    assert sorted(row for row in logged(box) if "PASSED" in row) == [f"{n} PASSED" for n in "1234"]
    assert len(list(box.project.glob(".git/go-loop/runs/*/turns/*.in"))) == 4
    assert "\nx\n" not in box.read(project.LOG)
    assert (worktrees(box), box.sh("git branch")) == (0, "* main")
    assert box.sh("git status -s") == (f"?? {PRD}" if prd == "untracked" else "")
    assert box.cli("verify", PRD).returncode == 0


@pytest.mark.long
def test_with_no_dependencies_declared_order_holds(box):
    project.make(box, 3)
    assert run(box, f"[ $n = 1 ] || ls f$((n-1)).txt && {do('$n')}").returncode == 0
    assert turns(box) == list("123")


def test_a_conflict_goes_back_to_its_agent(box):
    project.make(box)
    script = when_told("files conflict", "echo both >shared", otherwise="echo $n >shared")
    assert run(box, together(2) + script + do("$n"), "--independent").returncode == 0
    assert (len(turns(box)), box.read("shared")) == (3, "both\n")


def test_a_failure_that_only_the_merge_shows_never_lands(box):
    project.make(box, independent(2), verify="! ls f1.txt f2.txt || ls peace")
    script = when_told("failed", f'ls "{box.project}" >~/seen; touch peace')
    assert run(box, together(2) + script + do("$n")).returncode == 0
    assert (box.home / "seen").read_text().count(".txt") == 1


def test_cancel_keeps_unlanded_work_and_resume_lands_it(box):
    project.make(box, independent(2))
    runner = box.spawn(
        "run", PRD, "--jobs", "2", *agent(box, "touch half$n; echo $$ >~/pid$n; sleep 99")
    )
    pids = [box.pid_in("pid1"), box.pid_in("pid2")]
    assert "has work that has not landed" in box.cli("cancel").stdout
    assert (runner.wait(30), any(map(is_running, pids)), worktrees(box)) == (130, False, 2)
    assert box.cli("resume", *agent(box)).returncode == 0
    assert (box.sh("ls half*"), worktrees(box)) == ("half1\nhalf2", 0)


@pytest.mark.long
def test_budgets_and_snags_hold_across_workers(box):
    project.make(box, independent(5))
    script = f"if [ $n = 1 ]; then touch half; {say_blocked('no key')}; else {do('$n')}; fi"
    assert run(box, script, "--max-iterations", "4").returncode == 3
    assert (len(turns(box)), flags(box)) == (4, [False, True, True, True, False])
    assert box.cli("resume").returncode == 2
    assert (flags(box), worktrees(box)) == ([False, True, True, True, True], 1)


def test_the_persons_uncommitted_file_is_never_overwritten(box):
    project.make(box, independent(1))
    box.write("f1.txt", "mine")
    result = run(box, do("$n"))
    assert (result.returncode, box.read("f1.txt"), flags(box)) == (1, "mine", [False])
    assert "cannot land" in result.stderr
    box.sh("rm f1.txt")
    assert (box.cli("resume").returncode, turns(box)) == (0, ["1"])


@pytest.mark.long
def test_one_story_on_each_of_two_clones(box):
    project.make(box, independent(3, s3={"dependsOn": ["1"]}))
    assert box.json("plan", PRD)["ready"] == ["1", "2"]
    assert "needs 1" in box.cli("run", PRD, "--story", "3", *agent(box)).stderr
    box.sh("echo 'progress.txt merge=union' >.git/info/attributes")
    for story in "12":
        box.sh(f"git clone -q . ../{story}")
        assert (
            box.cli("run", PRD, "--story", story, *agent(box), cwd=box.root / story).returncode == 0
        )
    box.sh("git pull -q --no-rebase ../1 main; git pull -q --no-rebase --no-edit ../2 main")
    assert [story["verdict"] for story in box.json("verify", PRD)["stories"]] == ["verified"] * 2
    assert box.json("plan", PRD)["ready"] == ["3"]


@pytest.mark.long
def test_a_story_lands_only_on_the_branch_it_began_on(box):
    project.make(box, independent(1))
    result = run(box, f'git -C "{box.project}" switch -qc other; {do(1)}')
    assert (result.returncode, "Switch back" in result.stderr) == (1, True)
    assert "git merge go-loop/" in box.cli("accept", "1").stderr
    box.sh("git switch -q main")
    assert box.cli("resume").returncode == 0


@pytest.mark.long
def test_a_worktree_with_an_ignored_file_of_the_agents_is_kept(box):
    box.write(".gitignore", "*.db\nbuild/\n")
    project.make(box, independent(2), verify="date >check.db")
    result = run(box, f"mkdir build; touch build/a; [ $n = 2 ] || touch data.db; {do('$n')}")
    assert ("did not land: data.db" in result.stdout, worktrees(box)) == (True, 1)


@pytest.mark.long
def test_one_crash_of_each_worker_is_not_three_in_a_row(box):
    project.make(box, independent(3))
    assert run(box, f"{together(3)} mkdir ~/tried$n && exit 1; {do('$n')}").returncode == 0


@pytest.mark.long
def test_an_advisor_holds_up_no_other_worker(box):
    box.configure(f"[[advisor]]\ncommand = '{once_landed(box, 2)} echo hint'")
    project.make(box, independent(2))
    block = 'echo "<blocked>how?</blocked>"; exit'
    script = f"case $n$prompt in 1*hint*) ;; 1*) {block};; *) sleep 1;; esac; "
    assert run(box, script + do("$n")).returncode == 0


@pytest.mark.long
def test_an_ignored_folder_of_the_set_up_is_kept_once_the_agent_adds_to_it(box):
    box.write(".gitignore", "data/\n")
    project.make(box, independent(2), verify="mkdir -p data; date >data/check")
    script = f"[ $n = 2 ] || touch data/results.csv; {do('$n')}"
    result = run(box, script, "--setup", "mkdir data; touch data/seed")
    assert ("did not land: data/" in result.stdout, worktrees(box)) == (True, 1)


@pytest.mark.long
def test_a_worktree_with_new_commits_in_a_submodule_is_kept(box):
    git = "git -c protocol.file.allow=always"
    box.sh("git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib")
    box.sh(f"git init -q; {git} submodule -q add ../lib lib")
    project.make(box, independent(1))
    script = f"git -C lib commit -q --allow-empty -m more; {do(1)}"
    result = run(box, script, "--setup", f"{git} submodule update --init")
    assert ("did not land: lib" in result.stdout, worktrees(box)) == (True, 1)


@pytest.mark.long
def test_an_editable_install_tests_the_workers_code(box):
    box.write("src/calc.py", "ONE = 1\n")
    box.write("test_calc.py", "import calc\nassert calc.ONE == 1\n")
    project.make(box, independent(1), verify="~/venv/bin/python -B test_calc.py")
    box.sh("python3 -m venv --without-pip ~/venv")
    [packages] = box.home.glob("venv/lib/*/site-packages")
    (packages / "calc.pth").write_text(str(box.project / "src"))
    result = run(box, f"echo ONE = 2 >src/calc.py; {do(1)}", "--max-iterations", "1")
    assert "Baseline taken: the checks pass" in result.stdout
    assert (result.returncode, box.read("src/calc.py")) == (3, "ONE = 1\n")


@pytest.mark.long
def test_a_file_that_the_checks_need_and_that_did_not_land_is_kept_and_reported(box):
    box.write(".gitignore", "*.db\n")
    project.make(box, independent(1), verify="test ! -e f1.txt || date >>app.db")
    run(box, f"touch app.db; {do(1)}")
    assert ("did not land: app.db" in box.cli("report").stdout, worktrees(box)) == (True, 1)


@pytest.mark.long
def test_a_story_may_remove_old_conflict_markers(box):
    box.write("f1.txt", f"{'>' * 7} {'a' * 40}\n")
    project.make(box, independent(1))
    assert (run(box, do(1)).returncode, turns(box)) == (0, ["1"])


@pytest.mark.long
def test_a_story_must_pass_the_verify_of_those_that_landed_meanwhile(box):
    clash = {"verify": "! ls f1.txt f2.txt || ls peace"}
    project.make(box, independent(2, s1=clash))
    wait = "[ $n = 1 ] || " + once_landed(box, 1)
    script = together(2) + wait + when_told("failed", "touch peace")
    assert (run(box, script + do("$n")).returncode, sorted(turns(box))) == (0, list("122"))


@pytest.mark.long
def test_conflict_markers_do_not_land(box):
    project.make(box, independent(2))
    script = 'case $prompt in *"still have"*) echo both >a;; *"files c"*) ;; *) echo $n >a;; esac'
    assert run(box, f"{together(2)}{script}; {do('$n')}").returncode == 0
    assert (len(turns(box)), box.read("a")) == (4, "both\n")


@pytest.mark.long
@pytest.mark.parametrize(
    ("ignored", "hook_name"),
    [("", "post-checkout"), ("plans/", "pre-commit")],
    ids=["the flag is unset", "the PRD is away"],
)
def test_a_story_can_still_pass_after_a_crash_in_our_merge(box, ignored, hook_name):
    box.write(".gitignore", ignored)
    project.make(box, independent(2))
    hang = '[ -e "$(git rev-parse --git-dir)/MERGE_HEAD" ] || exit 0; echo $$ >~/pid; '
    hang += wait_until("[ -e ~/release ]") + "exit 1"
    hook = box.write(f".git/hooks/{hook_name}", f"#!/bin/sh\n{hang}")
    hook.chmod(0o755)
    early = once_landed(box, 1) + "flag 2"
    script = f"{together(2)} if [ $n = 1 ]; then {do(1)}; else {early}; fi"
    runner = box.spawn("run", PRD, "--jobs", "2", *agent(box, script))
    pid = box.pid_in("pid")
    runner.kill()
    runner.wait()
    (box.home / "release").touch()
    wait_for(lambda: not is_running(pid))
    hook.unlink()
    result = box.cli("resume", *agent(box))
    assert (result.returncode, flags(box)) == (0, [True, True]), result.stdout


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("work", ["ln -s elsewhere data", "mkdir data; echo new >data/results.csv"])
def test_a_landing_never_replaces_an_ignored_file_of_the_persons(box, work):
    box.write(".gitignore", "data/\n")
    project.make(box, independent(1))
    box.write("data/results.csv", "my only copy")
    result = run(box, f"{work}; git add --force data; {do(1)}")
    assert (result.returncode, box.read("data/results.csv")) == (1, "my only copy")
    assert "cannot land" in result.stderr
    assert "data" in result.stderr
