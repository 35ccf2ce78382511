"""Removing a worker's worktree, and crashing while its story lands."""

import time

import pytest

from go_loop.engine.progress import Worktree
from go_loop.git import repository as git
from go_loop.headless.unlanded import ignored_files_written, note_prepared, unlanded
from tests.support import project
from tests.support.project import PRD, agent, do, flags, independent, together, turns, wait_until
from tests.support.runs import run_of
from tests.support.sandbox import is_running, wait_for

WRITE = 'w() { mkdir -p "$(dirname "$1")"; echo $$ >"$1"; }; '


def let_the_disks_clock_pass(box):
    """A file's time is coarser than the clock."""
    now = time.time()
    probe = box.home / "clock"
    wait_for(lambda: probe.touch() or probe.stat().st_ctime > now)


@pytest.mark.parametrize(
    ("by_agent", "by_checks", "kept"),
    [
        ("w scripts/build/release.sh", ":", ["scripts/build/"]),
        ("w build/release.sh", ":", ["build/"]),
        ("w build/release.sh", "w build/report", ["build/"]),
        ("w build/report", "w build/report", []),
        ("w build/report", "w ../queue/build/report", []),
        ("w web/dist/a.js", "w web/dist/b.js", []),
        ("w web/dist/a.js", ":", ["web/dist/"]),
        ("w experiment.log; w coverage.py", ":", ["coverage.py", "experiment.log"]),
        ("w from-setup.log", ":", ["from-setup.log"]),
        (":", "w test.log", []),
        ("w target/a.o; w target/CACHEDIR.TAG; w .coverage", ":", []),
        ("git update-index --assume-unchanged config; w config", ":", ["config"]),
        ("git update-index --skip-worktree config", ":", []),
        ("w .claude/worktrees/idea/a", ":", [".claude/worktrees/idea/"]),
        ("git commit -q --allow-empty -m later", ":", ["its last commit"]),
    ],
)
def test_what_counts_as_work_that_did_not_land(box, by_agent, by_checks, kept):
    box.write(".gitignore", "build/\ndist/\ntarget/\n*.log\ncoverage.*\n.coverage\n")
    box.write("web/package.json", "{}")
    box.write("scripts/lint.sh", "")
    box.write("config", "")
    box.commit()
    tree = box.root / "worker"
    box.sh("git worktree add -qd ../worker; git worktree add -qd ../queue")
    box.sh(WRITE + "w ../queue/from-setup.log")
    note_prepared(box.root / "queue")
    run = run_of(ids=["1"])
    run.root = str(box.project)
    run.steps["1"].worktree = Worktree(str(tree), prepared_at=time.time())
    run.steps["1"].start.base = git.head(tree)
    let_the_disks_clock_pass(box)
    box.sh(WRITE + by_agent, cwd=tree)
    written = ignored_files_written(run, run.step("1"))
    let_the_disks_clock_pass(box)
    box.sh(WRITE + by_checks, cwd=tree)
    assert unlanded(run, run.step("1"), written, box.root / "queue") == kept


def test_the_report_names_each_worktree_that_is_kept(box):
    box.write(".gitignore", "build/\n")
    box.write("scripts/lint.sh", "")
    project.make(box, independent(2))
    work = "if [ $n = 1 ]; then w scripts/build/release.sh; else git worktree lock .; fi; "
    result = box.cli("run", PRD, "--jobs", "2", *agent(box, WRITE + work + do("$n")))
    assert result.returncode == 0, result.stderr
    report = box.cli("report").stdout
    assert "did not land: scripts/build/" in report
    assert "is kept, since it is locked" in report
    assert list(box.home.rglob("release.sh"))


@pytest.mark.long
def test_work_in_a_worktree_whose_setup_failed_is_kept(box):
    project.make(box, independent(1))
    setup = "touch half; case $PWD in *-queue) ;; *) test -e ~/mended;; esac"
    assert box.cli("run", PRD, "--jobs", "2", "--setup", setup, *agent(box)).returncode == 1
    [tree] = box.home.glob(".local/share/go-loop/worktrees/*")
    (tree / "attempt.sh").write_text("mine")
    (box.home / "mended").touch()
    result = box.cli("resume")
    assert result.returncode == 0, result.stderr
    assert (tree / "attempt.sh").read_text() == "mine"
    assert f"{tree.name} is kept" in box.cli("report").stdout


@pytest.mark.long
def test_stopping_an_agent_names_source_that_looks_like_output(box):
    box.write(".gitignore", "build/\n")
    project.make(box, 1)
    script = f"{WRITE} w build/release.sh; {do(1)}"
    box.cli("agent", "start", "night", PRD, "--no-timer", *agent(box, script))
    box.cli("agent", "tick")
    said = box.cli("agent", "stop", "night").stdout
    assert "build/" in said
    assert "git worktree remove" not in said


def crash_while_landing(box, hook, story_count, script):
    is_landing = f'[ "$PWD" = "{box.project}" ] && [ $(ls f?.txt | wc -l) = {story_count} ]'
    hang = f"echo $$ >~/pid; {wait_until('[ -e ~/release ]')} exit 1"
    project.add_hook(box, hook, f"{is_landing} || exit 0; {hang}")
    runner = box.spawn("run", PRD, "--jobs", "2", "--no-proof", *agent(box, script))
    pid = box.pid_in("pid")
    runner.kill()
    runner.wait()
    (box.home / "release").touch()
    wait_for(lambda: not is_running(pid))
    (box.project / ".git/hooks" / hook).unlink()


@pytest.mark.parametrize("hook", ["reference-transaction", "post-merge"])
@pytest.mark.long
def test_a_crash_while_a_batch_lands_loses_no_credit(box, hook):
    """The first hook comes when the files are written, and the branch has not yet moved."""
    box.write("shared", "1\n" + "between\n" * 9 + "2\n")
    # A slow baseline makes the first story wait for the second.
    project.make(box, independent(2), verify="! mkdir ~/baseline || sleep 6")
    crash_while_landing(box, hook, 2, f'{together(2)} sed -i "s/^$n/done $n/" shared; {do("$n")}')
    result = box.cli("resume")
    assert result.returncode == 0, result.stdout + result.stderr
    assert sorted(turns(box)) == ["1", "2"]
    assert flags(box) == [True, True]
    assert box.sh("git status -s") == ""
    assert box.cli("verify", PRD).returncode == 0


def test_a_story_that_landed_before_a_crash_is_checked_on_the_branch_as_it_is_now(box):
    project.make(box, independent(1))
    crash_while_landing(box, "post-merge", 1, do(1))
    box.sh("touch broken; git add broken; git commit -qm broken")
    result = box.cli("resume", *agent(box, f"rm broken; {do(1)}"))
    assert result.returncode == 0, result.stdout + result.stderr
    assert turns(box) == ["1", "1"]
    assert not (box.project / "broken").exists()
