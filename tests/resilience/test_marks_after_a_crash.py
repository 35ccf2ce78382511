"""Taking over after a crash clears the dead agent's marks, and leaves the person's."""

import os
import time

import pytest

from tests.support import project
from tests.support.project import PRD, agent, flags
from tests.support.sandbox import is_running, wait_for


def crash(box, work):
    """Kill a run once it has seen the agent's work on the first story."""
    project.make(box, 3)
    runner = box.spawn("run", PRD, *agent(box, f"{work}; echo $$ >~/pid; sleep 99"))
    pid = box.pid_in("pid")
    copies = ".git/go-loop/runs/*/last-seen/prd.json"
    wait_for(lambda: box.read(PRD) in [copy.read_text() for copy in box.project.glob(copies)])
    runner.kill()
    runner.wait()
    wait_for(lambda: not is_running(pid))


def a_minute_later(box, work):
    box.sh(work)
    later = time.time() + 60
    os.utime(box.project / PRD, (later, later))


@pytest.mark.long(but_first=1)
@pytest.mark.parametrize(
    ("by_agent", "by_person", "left"),
    [
        (":", "flag 2; flag 3; git commit -qam mine", [False, True, True]),
        (":", "flag 1", [True, False, False]),
        ("flag 1; flag 2", "flag 3", [False, False, True]),
    ],
)
def test_a_new_run_keeps_only_the_persons_marks(box, by_agent, by_person, left):
    crash(box, by_agent)
    a_minute_later(box, by_person)
    box.cli("run", PRD, "--once", *agent(box, ":"))
    assert flags(box) == left


@pytest.mark.long
@pytest.mark.parametrize("words", [("cancel",), ("resume", "--once", "--agent-cmd", "true")])
def test_so_do_a_cancel_and_a_resume(box, words):
    crash(box, "flag 2")
    a_minute_later(box, "flag 3")
    box.cli(*words)
    assert flags(box) == [False, False, True]
