import json

import pytest

from tests.support import project
from tests.support.project import PRD, agent, do, flags, independent, logged, turns
from tests.support.sandbox import is_running


def together(count):
    """Holds each agent until that many have begun."""
    return f"until [ $(wc -l <~/turns) -ge {count} ]; do sleep 0.05; done; "


def run(box, script, *options):
    return box.cli("run", PRD, "--jobs", "3", *agent(box, script), *options, timeout=90)


def worktrees(box):
    return len(box.sh("git worktree list").splitlines()) - 1


@pytest.mark.parametrize("prd", ["committed", "untracked", "ignored", "on one line"])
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
    assert "\nx\n" not in box.read(project.LOG)
    assert (worktrees(box), box.sh("git branch")) == (0, "* main")
    assert box.sh("git status -s") == (f"?? {PRD}" if prd == "untracked" else "")
    assert box.cli("verify", PRD).returncode == 0


def test_with_no_dependencies_declared_order_holds(box):
    project.make(box, 3)
    assert run(box, f"[ $n = 1 ] || ls f$((n-1)).txt && {do('$n')}").returncode == 0
    assert turns(box) == list("123")


def test_a_conflict_goes_back_to_its_agent(box):
    project.make(box)
    script = 'case $prompt in *"files conflict"*) echo both;; *) echo $n;; esac >shared; '
    assert run(box, together(2) + script + do("$n"), "--independent").returncode == 0
    assert (len(turns(box)), box.read("shared")) == (3, "both\n")


def test_a_failure_that_only_the_merge_shows_never_lands(box):
    project.make(box, independent(2), verify="! ls f1.txt f2.txt || ls peace")
    script = f'case $prompt in *failed*) ls "{box.project}" >~/seen; touch peace;; esac; '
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


def test_budgets_and_snags_hold_across_workers(box):
    project.make(box, independent(5))
    script = f'[ $n = 1 ] && touch half && echo "<blocked>no key</blocked>" || {{ {do("$n")}; }}'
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


def test_a_story_lands_only_on_the_branch_it_began_on(box):
    project.make(box, independent(1))
    result = run(box, f'git -C "{box.project}" switch -qc other; {do(1)}')
    assert (result.returncode, "Switch back" in result.stderr) == (1, True)
    assert "git merge go-loop/" in box.cli("accept", "1").stderr
    box.sh("git switch -q main")
    assert box.cli("resume").returncode == 0


def test_a_worktree_with_an_ignored_file_of_the_agents_is_kept(box):
    box.write(".gitignore", "*.db\nbuild/\n")
    project.make(box, independent(2), verify="date >check.db")
    result = run(box, f"mkdir build; touch build/a; [ $n = 2 ] || touch data.db; {do('$n')}")
    assert ("did not land: data.db" in result.stdout, worktrees(box)) == (True, 1)


def test_one_crash_of_each_worker_is_not_three_in_a_row(box):
    project.make(box, independent(3))
    assert run(box, f"{together(3)} mkdir ~/tried$n && exit 1; {do('$n')}").returncode == 0


def test_an_advisor_holds_up_no_other_worker(box):
    landed = f'until [ -e "{box.project}/f2.txt" ]; do sleep 0.1; done'
    box.configure(f"[[advisor]]\ncommand = '{landed}; echo hint'")
    project.make(box, independent(2))
    block = 'echo "<blocked>how?</blocked>"; exit'
    script = f"case $n$prompt in 1*hint*) ;; 1*) {block};; *) sleep 1;; esac; "
    assert run(box, script + do("$n")).returncode == 0
