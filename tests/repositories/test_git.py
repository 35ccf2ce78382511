"""Git's settings, hooks, filters and states change no result and hold up no cancel."""

import signal

import pytest

from tests.support import project
from tests.support.project import PRD, add_hook, agent, do, flags, independent, turns
from tests.support.sandbox import is_running, wait_for

HOSTILE = """
[color]
ui = always
diff = always
[status]
branch = true
short = true
showUntrackedFiles = no
[diff]
noprefix = true
relative = true
renames = copies
external = false
ignoreSubmodules = all
[log]
showRoot = false
showSignature = true
follow = true
decorate = full
[format]
pretty = oneline
[i18n]
logOutputEncoding = UTF-16
[merge]
ff = only
autoStash = true
verifySignatures = true
[branch "main"]
mergeOptions = --squash
[core]
abbrev = 4
pager = false
logAllRefUpdates = false
[grep]
patternType = fixed
lineNumber = true
"""


@pytest.mark.long
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_hostile_but_legal_config_and_a_clock_that_is_set_back(box, jobs):
    project.make_tested(box, independent(2))
    (box.home / ".gitconfig").write_text((box.home / ".gitconfig").read_text() + HOSTILE)
    test = project.add_test("$n", "N", "$n").replace("import app", "from m$n import N")
    own_file = f"echo N = $n >m$n.py; {test}; {project.claim('$n')}"
    work = f"export GIT_COMMITTER_DATE='1000000000 +0000'; {own_file}"
    result = box.cli("run", PRD, "--jobs", jobs, *agent(box, work))
    assert "complete · 2/2 stories · 2 proven" in result.stdout
    assert "false" not in box.sh(f"git cat-file blob HEAD:{PRD}")
    assert box.cli("verify", PRD, "--require-evidence").returncode == 0


def test_a_commit_is_noticed_with_no_reflog(box, session):
    box.sh("git config --global core.logAllRefUpdates false")
    project.make(box)
    session.go(PRD)
    assert "noted commit" in session.tool(do(1)).fed


def test_another_branchs_old_commit_is_not_the_storys(box):
    project.make(box, 1)
    box.sh("git switch -qc old; touch a; git add a; git commit -qm a; git switch -q main")
    box.cli("run", PRD, "--once", *agent(box, f"git merge -q old; {project.claim(1)}"))
    assert project.logged(box) == ["1 STARTED", "1 FAILED"]


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize("operation", ["rebase", "merge", "cherry-pick"])
def test_no_start_in_the_middle_of_an_operation(box, operation):
    project.make(box, 1)
    box.sh("git switch -qc other; echo a >c; git add c; git commit -qm a; git switch -q main")
    box.sh(f"echo b >c; git add c; git commit -qm b; ! git {operation} other")
    result = box.cli("run", PRD, *agent(box))
    assert (result.returncode, turns(box)) == (1, [])
    assert f"git {operation} --abort" in result.stderr


@pytest.mark.long
def test_a_rejected_subject_names_the_setting(box):
    project.make(box)
    add_hook(box, "commit-msg", 'grep -q T-1 "$1"')
    work = agent(box, do("$n").replace("feat:", "T-1"))
    assert "--commit-subject" in box.cli("run", PRD, "--story", "1", *work).stdout
    box.cli("run", PRD, "--commit-subject", "T-1 log", *work)
    assert (box.sh("git log -1 --format=%s"), box.sh("git status -s")) == ("T-1 log", "")


@pytest.mark.long
def test_a_cancel_ends_a_slow_hook_of_a_landing(box):
    project.make(box, independent(1))
    add_hook(box, "post-merge", "echo $$ >~/pid; exec sleep 99")
    runner = box.spawn("run", PRD, "--jobs", "2", *agent(box))
    pid = box.pid_in("pid")
    assert box.cli("cancel", timeout=30).returncode == 0
    assert (runner.wait(30), is_running(pid)) == (130, False)
    add_hook(box, "post-merge", ":")
    assert (box.cli("resume").returncode, turns(box), flags(box)) == (0, ["1"], [True])


@pytest.mark.long
def test_resume_finishes_a_landing_that_was_cut_off_half_way(box):
    box.write(".gitattributes", "*.bin filter=slow\n")
    project.make(box, independent(1))
    hang = f'[ "$PWD" != "{box.project}" ] || [ -e ~/pid ] || {{ echo $$ >~/pid; sleep 99; }}; cat'
    box.program("smudge", f"#!/bin/sh\n{hang}")
    box.sh("git config filter.slow.smudge smudge; git config filter.slow.clean cat")
    runner = box.spawn("run", PRD, "--jobs", "2", *agent(box, f"echo x >z.bin; {do(1)}"))
    pid = box.pid_in("pid")
    runner.send_signal(signal.SIGTERM)
    assert (runner.wait(30), (box.project / "f1.txt").exists()) == (130, True)
    wait_for(lambda: not is_running(pid))
    assert (box.cli("resume").returncode, box.sh("git status -s")) == (0, "")


@pytest.mark.long
def test_a_slow_filter_does_not_outlast_a_cancel(box):
    box.write(".gitattributes", "*.bin filter=slow\n")
    box.write("a.bin", "a")
    project.make(box, 1)
    work = "git config filter.slow.clean 'echo $$ >~/pid; exec sleep 99'; printf b >a.bin"
    runner = box.spawn("run", PRD, *agent(box, work))
    pid = box.pid_in("pid")
    assert box.cli("cancel", timeout=30).returncode == 0
    assert (runner.wait(30), is_running(pid)) == (130, False)
