"""SIGKILL at seeded random moments: 15 times here, 510 times with GO_LOOP_TEST_LONG=1."""

import json
import os
import random
import subprocess
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from go_loop.agents import roster
from go_loop.store import state_file
from go_loop.store.place import locate
from go_loop.store.records import Records
from tests.support import project
from tests.support.hooks import STATE, Session
from tests.support.project import LOG, PRD, agent, independent
from tests.support.sandbox import LONG, wait_for

KILLS, STORIES = 5, 8
SEEDS = range(34 if LONG else 1)
# Claims too early first, so that an unearned pass would show.
WORK = """
flag $n
[ -e ~/tried$n ] || { touch ~/tried$n; exit; }
echo ok >f$n.txt; git add -A; git commit -qm "story #$n" || :
"""


def working_in(box):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and Path(process.cwd()).is_relative_to(box.root):
                found.append(process)
    return found


def kill_after(process, seconds, pick=lambda process: process):
    """Returns whether it was still there to be killed."""
    with suppress(subprocess.TimeoutExpired):
        process.communicate(timeout=seconds)
        return False
    with suppress(psutil.Error, IndexError):
        pick(psutil.Process(process.pid)).kill()
        process.communicate()
        return True
    process.communicate()
    return False


def assert_sound(box, tree):
    wait_for(lambda: not working_in(box))
    records = Records(locate(tree))
    for path in [*records.store.rglob("*.json"), *box.home.glob(".local/**/agents/*.json")]:
        assert json.loads(path.read_text())["stories" if path.name == "prd.json" else "version"]
    if (tree / STATE).exists():
        assert state_file.parse((tree / STATE).read_text()).active
    for record in records.store.glob("runs/*/run.json"):
        run = records.load(record.parent.name)
        assert len(run.steps) == STORIES
        for step in run.having("passed", "inherited"):
            box.sh(f"git cat-file -e HEAD:f{step.id}.txt", cwd=tree)


def assert_finished(box, tree):
    assert_sound(box, tree)
    rows = [json.loads(line) for line in (tree / LOG).read_text().splitlines()[1:]]
    passed = sorted(int(row["story_id"]) for row in rows if row["status"] == "PASSED")
    assert passed == list(range(1, STORIES + 1))
    assert box.cli("verify", PRD, cwd=tree).returncode == 0


class Killer:
    def __init__(self, box, seed, longest):
        self.box, self.moments, self.longest, self.left = box, random.Random(seed), longest, KILLS

    def play(self, scenario):
        """A fast machine may finish the plan first. Then it gets another, and earlier kills."""
        while self.left:
            scenario(self.box, self)
            self.box.sh("rm -rf ./* .git .claude ~/tried* ~/.local")
            self.longest /= 2

    def kill_repeatedly(self, tree, launch, pick=lambda process: process):
        while self.left and (process := launch()):
            self.left -= kill_after(process, self.moments.uniform(0, self.longest), pick)
            assert_sound(self.box, tree)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_runner(box, seed):
    Killer(box, seed, longest=1.0).play(partial(run_headless, jobs="3" if seed % 2 else "1"))


def run_headless(box, killer, jobs):
    project.make(box, independent(STORIES))
    options = [*agent(box, WORK), "--jobs", jobs]

    def launch():
        status = box.status()["status"]
        words = ["resume"] if status else ["run", PRD]
        return status != "complete" and box.spawn(*words, *options)

    killer.kill_repeatedly(box.project, launch)
    if last := launch():
        output = last.communicate()[0]
        assert last.returncode == 0, output
    else:  # the last kill may have come while it wrote its last rows
        box.cli("resume")
    assert_finished(box, box.project)


@pytest.mark.long
@pytest.mark.parametrize("seed", SEEDS)
def test_the_stop_hook(box, seed):
    Killer(box, seed, longest=0.25).play(run_in_a_session)


def run_in_a_session(box, killer):
    project.make(box, STORIES)
    session, options = Session(box), agent(box, WORK)
    session.go(PRD)

    def launch():
        if box.status()["status"] == "complete":
            return None
        box.run("agent", env={"GO_LOOP_STEP": box.status()["current"] or "1"})
        return session.launch("Stop", last_assistant_message="Done.")

    killer.kill_repeatedly(box.project, launch, lambda shell: shell.children()[0])
    box.cli("pause")
    box.cli("resume", *options)
    assert_finished(box, box.project)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.long
def test_a_tick(box, seed):
    Killer(box, seed, longest=1.4).play(partial(run_by_ticks, kills_parent=seed % 2))


def run_by_ticks(box, killer, kills_parent):
    project.make(box, STORIES)
    box.cli("agent", "start", PRD, *agent(box, WORK), "--every", "0.01", "--max-ticks", "99")
    tree = Path(roster.load("default").tree)

    def launch():
        return roster.agent_status("default")["status"] != "complete" and box.spawn("agent", "tick")

    def ticker_or_its_parent(parent):
        ticker = roster.load("default").ticker
        return parent if ticker.gone or kills_parent else psutil.Process(ticker.pid)

    killer.kill_repeatedly(tree, launch, ticker_or_its_parent)
    if last := launch():
        last.communicate()
    box.cli("agent", "stop")
    resumed = box.cli("resume", cwd=tree)
    print(resumed.stdout, resumed.stderr)  # A failure may not come again, so show its cause.
    assert_finished(box, tree)
